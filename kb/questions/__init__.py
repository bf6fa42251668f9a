"""The questions: plain functions over a `ScriptGraph`, each beside the result that it gives."""
