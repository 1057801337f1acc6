"""Exact, fast association-rule mining."""

import pkgutil

# Python started inside the checkout finds this folder first; the two installed subpackages lie elsewhere.
__path__ = pkgutil.extend_path(__path__, __name__)
