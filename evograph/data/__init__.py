"""Tables: reading, typing, checking and simulating them."""
