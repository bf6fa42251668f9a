"""Sequences in, `ScriptGraph` out. Nothing here opens a database or starts a process."""
