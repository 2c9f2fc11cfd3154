"""Which item to ask and what to believe: arrays in, arrays out."""
