"""The addresses that the server answers, one audience or subject a module."""
