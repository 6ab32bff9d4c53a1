"""What a bag or a live system shows of its cameras, transforms, clocks and nodes."""
