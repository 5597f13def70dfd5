"""What each of the `kinescore` commands does. Input is checked before the slow imports."""
