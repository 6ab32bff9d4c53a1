"""What a pick needs of one pallet: choosing it, fitting the forks, and carrying it."""
