"""Reports on CI's results: verdicts, relapse risk, and what to do next."""
