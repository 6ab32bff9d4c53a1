"""The lifecycle node that every detector builds on, and tools that talk to a live one."""
