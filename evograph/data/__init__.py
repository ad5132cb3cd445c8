"""Tables: reading, typing and checking them."""
