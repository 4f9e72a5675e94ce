"""The readiness checker. It only reads, and it is the server's only use of boto3."""
