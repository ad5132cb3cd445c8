"""The families of distributions, one a folder. `registry` names them."""
