"""The real command, in a process that sends itself SIGSTOP once, at a chosen statement.

    python -m tests.freezing after|amid "INSERT INTO issues" worker

`amid` is in the middle of an `executemany`, when its rows are sent and its end is not.
"""

import os
import signal
import sys
import threading

from sqlalchemy import Engine, event

from jobs.cli import main


class Freezer:
    def __init__(self, words):
        self.words = words
        self.has_frozen = False

    def is_next(self, statement):
        return self.words in statement and not self.has_frozen

    def freeze(self):
        self.has_frozen = True
        # Sent to this thread, so that it cannot run on while another one takes the signal.
        signal.pthread_kill(threading.get_ident(), signal.SIGSTOP)

    def after(self, connection, cursor, statement, *_):
        if self.is_next(statement):
            self.freeze()

    def amid(self, cursor, statement, rows, context):
        if not self.is_next(statement):
            return False

        def rows_and_then_a_freeze():
            yield from rows
            cursor.connection.pgconn.flush()
            self.freeze()

        cursor.executemany(statement, rows_and_then_a_freeze())
        return True


def is_frozen(child):
    """Whether a child process has stopped."""
    return os.waitid(os.P_PID, child.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT) is not None


if __name__ == "__main__":
    moment = sys.argv.pop(1)
    freezer = Freezer(words=sys.argv.pop(1))
    if moment == "amid":
        event.listen(Engine, "do_executemany", freezer.amid)
    else:
        event.listen(Engine, "after_cursor_execute", freezer.after)
    main()
