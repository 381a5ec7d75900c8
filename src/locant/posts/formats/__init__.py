"""One file for each format that locant reads. `known` lists them."""
