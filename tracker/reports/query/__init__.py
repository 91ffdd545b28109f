"""Which targets, and when? The one filter, and the SQL that it stands for."""
