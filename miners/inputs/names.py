"""What a column's name says about its part in the data."""

import functools
import re
from collections.abc import Hashable

_NUMBER = "(id|no|nr|num|number|key)"

TRANSACTION = re.compile(
    f"tid|(sales?|purchase)?(transaction|trans|txn|tx|basket|order|invoice|receipt|bill|cart|session)s?{_NUMBER}?"
)
ITEM = re.compile(f"(item|product|article|sku|stock)s?({_NUMBER}|name|code|description)?|description")
PERSON = re.compile(
    f"(customer|cust|client|member|user|shopper|household|patient|subject|student|respondent)({_NUMBER}|name)?|name"
)
QUANTITY = re.compile(r"(line)?(item|order)?(quantity|qty)(sold|ordered)?|menge|quantité|cantidad")
DAY_OR_SHOP = re.compile(r"(order|invoice|transaction|receipt|sales?|visit)?date|day|(store|shop|branch|till)(id|no)?")
CODE = re.compile(r".*code|(dx|diag|diagnosis|icd)\d*")
UNNAMED = re.compile(r"|unnamed\d+|rownames")  # as pandas and R save an index

TOTAL = re.compile(r"(grand |sub-?)?(total[es]?|sum(me)?|totaal|gesamt(summe)?|(gesamt)?ergebnis):?", re.IGNORECASE)

_ENDS_IN_ID = re.compile(r"(.*[\W_])?(id|Id|ID)|.*[a-z](Id|ID)")


@functools.lru_cache(4096, typed=True)
def is_named(name: Hashable, *patterns: re.Pattern[str]) -> bool:
    """Whether the name fits one of the patterns, whatever its letter case and punctuation.

    >>> is_named("Order ID", TRANSACTION), is_named("order_date", TRANSACTION)
    (True, False)
    """
    bare = re.sub(r"[\W_]", "", str(name).casefold())
    return any(pattern.fullmatch(bare) for pattern in patterns)


def names_an_id(name: Hashable) -> bool:
    """As "id", "PassengerId" and "Invoice" do, and "paid" does not."""
    return bool(_ENDS_IN_ID.fullmatch(str(name))) or is_named(name, TRANSACTION)
