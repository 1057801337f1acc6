"""Association rules: generating, measuring, searching for and judging them."""
