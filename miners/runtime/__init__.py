"""What all compiled code shares: compilation, threads, the memory budget and progress."""
