"""The engine for finite data, by enumeration."""
