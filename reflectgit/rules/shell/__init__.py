"""Tell what a shell line would run and write, without running it."""
