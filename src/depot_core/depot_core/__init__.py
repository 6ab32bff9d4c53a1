"""What every detector shares: frames, cameras, transforms, inference and boxes."""
