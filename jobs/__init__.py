"""The programs: the poller, the digest sender, their scheduler, and the command line."""
