"""The version of ahpkit."""

VERSION = "0.1.0"
