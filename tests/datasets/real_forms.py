"""Invented data in the forms that shops, surveys, pandas and R write, each with the baskets that it stands for."""

import csv
import json
import random
from typing import NamedTuple

import numpy as np
import pandas as pd

GOODS = ["tea", "jam", "egg", "rye bread", "whole milk", "butter", "coffee", "sugar", "rice", "beer", "7up", "crème"]
NAMES = ["Ann", "Bo", "Cy", "Dee", "Eli", "Fay", "Gus", "Hal"]
AS_R_WRITES = {"sep": " ", "index_label": False, "quoting": csv.QUOTE_NONNUMERIC}

LIST_SPELLINGS = {
    "list": str,
    "tuple": lambda items: str(tuple(items)),
    "frozenset": lambda items: f"frozenset({{{str(items)[1:-1]}}})",
    "json": json.dumps,
    "numpy": lambda items: str(np.array(items)),
    "numpy repr": lambda items: repr(np.array(items)),
    "numpy scalars": lambda items: str(list(np.array(items))),
    "R": lambda items: f"c({json.dumps(items)[1:-1]})" if len(items) > 1 else items[0],
    "braces": lambda items: "{" + ",".join(items) + "}",
    "commas": ", ".join,
    "semicolons": ";".join,
    "pipes": " | ".join,
    "line breaks": "\n".join,
    "Spark": lambda items: f"WrappedArray({', '.join(items)})",
}


class Form(NamedTuple):
    name: str
    text: str
    baskets: list
    may_ask: bool = False


def real_forms(n_rows, seed):
    chance = random.Random(seed)
    baskets = [chance.sample(GOODS, chance.choice([1, 2, 2, 3, 3, 4, 5])) for _ in range(n_rows)]
    makers = _basket_forms, _list_forms, _long_forms, _onehot_forms, _table_forms
    return [form for make in makers for form in make(baskets, chance)]


def _lines(lines):
    return "".join(f"{line}\n" for line in lines)


def _day(row):
    return f"2024-05-{row % 28 + 1:02}"


def _as_numbers(baskets):
    return [[100 + 7 * GOODS.index(item) for item in basket] for basket in baskets]


def _basket_forms(baskets, chance):
    words, numbers = [[item.replace(" ", "_") for item in basket] for basket in baskets], _as_numbers(baskets)
    slots = "Item 1,Item 2,Item 3,Item 4,Item 5\n"

    def form(name, line, of=baskets, header="", may_ask=False):
        def fields(row, basket):
            items = list(map(str, basket))
            joined = {"commas": ",".join(items), "spaces": " ".join(items), "padded": ",".join([*items, *[""] * 4][:5])}
            other = {"price": f"{chance.uniform(1, 30):.2f}", "name": chance.choice(NAMES), "day": _day(row)}
            return {"n": row + 1, "size": len(items), "hex": f"{chance.getrandbits(32):08x}", **joined, **other}

        return Form(name, header + _lines(line.format(**fields(*each)) for each in enumerate(of)), of, may_ask)

    yield form("plain.csv", "{commas}")
    yield form("sorted.csv", "{commas}", list(map(sorted, baskets)))
    yield form("one item each.csv", "{commas}", [basket[:1] for basket in baskets])
    yield form("three each.csv", "{commas}", [chance.sample(GOODS, 3) for _ in baskets])
    yield form("sorted pairs.csv", "{commas}", sorted(chance.sample(GOODS, 2) for _ in baskets), may_ask=True)
    yield form("numbers.dat", "{spaces}", numbers)
    yield form("words.txt", "{spaces}", words)
    yield form("ID and colon.txt", "Order {n}: {commas}")
    yield form("number and colon.txt", "{n}:{commas}", numbers)
    yield form("colon and spaces.txt", "{n}: {spaces}", numbers)
    yield form("ID and space.txt", "T{n}00 {commas}")
    yield form("ID and words.txt", "T{n} {spaces}", words)
    yield form("ID and numbers.txt", "T{n} {spaces}", numbers, may_ask=True)
    for name, mark in ("point", ". "), ("bracket", ") "), ("arrow", " -> "), ("dash", " - "), ("equals", " = "):
        yield form(f"number and {name}.txt", "{n}" + mark + "{commas}")
    yield form("name and colon.txt", "{name}: {commas}")
    yield form("headed ID and colon.txt", "T{n}: {commas}", header="TID: Items\n")
    yield form("items bought.csv", "{n},{commas}", header="Transaction ID,Items Bought\n")
    yield form("trailing ID.csv", "{commas},T{n}")
    yield form("comments.txt", "{spaces}", words, "# Test data\n# A basket a line, items between spaces\n\n")
    yield form("ID and tab.txt", "{n}\t{commas}")
    yield form("ID and semicolon.csv", "{n};{commas}")
    yield form("ID and braces.txt", "T{n}: {{{commas}}}")
    yield form("ID and brackets.csv", "{n},[{commas}]")
    yield form("rows that run on.csv", "{n}0,{commas}", header="TID,Items\n")
    yield form("spaced lists.txt", "{n}\t{spaces}", words, "TID\tItems\n", may_ask=True)
    yield form("random IDs.csv", "{hex},{commas}")
    yield form("large IDs.dat", "{n}000 {spaces}", numbers, may_ask=True)
    yield form("leading name.csv", "{name},{commas}", may_ask=True)
    yield form("leading date.csv", "{day},{commas}")
    yield form("leading ID and date.csv", "{n},{day},{commas}")
    yield form("leading size.csv", "{size},{commas}")
    yield form("ID and size.dat", "{n} {size} {spaces}", numbers, may_ask=True)
    yield form("trailing postcode.csv", "{commas}", [[*basket, f"1120{chance.randrange(9)}"] for basket in baskets])
    yield form("price in euros.csv", "{commas},{price} EUR")
    prices = (f"{chance.uniform(1, 30):.2f} €".replace(".", ",") for _ in baskets)
    yield Form("decimal commas.csv", _lines(";".join([*basket, next(prices)]) for basket in baskets), baskets)
    yield form("trailing price.csv", "{commas},{price}")
    yield form("ID and price.csv", "{n},{commas},${price}")
    yield form("padded and price.csv", "{padded},{price}", may_ask=True)
    yield form("numbers and price.txt", "{spaces} {price}", numbers, may_ask=True)
    yield form("slots and total.csv", "{n},{padded},{price}", header=f"Receipt,{slots[:-1]},Total\n")
    yield form("slots and customer.csv", "{name},{day},{padded}", header=f"Customer,Date,{slots}", may_ask=True)
    yield form("slots and size.csv", "{size},{padded}", header=f"Item(s),{slots}")
    yield form("named slots.csv", "{padded}", header="first,second,third,fourth,fifth\n", may_ask=True)
    yield form("lettered slots.csv", "{padded}", header="Item A,Item B,Item C,Item D,Item E\n")
    yield form("slots from one.csv", "{padded}", numbers, "1,2,3,4,5\n", may_ask=True)
    for mark in "-", "?", "\\N":
        rows = (",".join([*basket, *[mark] * 4][:5]) for basket in baskets)
        yield Form(f"padded with {ord(mark[0])}.csv", slots + _lines(rows), baskets)
    for kind, rows in ("words", baskets), ("numbers", numbers):
        frame = pd.DataFrame([[*basket, *[None] * 4][:5] for basket in rows]).dropna(axis=1, how="all")
        yield Form(f"pandas' {kind}.csv", frame.to_csv(), rows)
        yield Form(f"pandas' bare {kind}.csv", frame.to_csv(index=False, header=False), rows)
        yield Form(f"pandas' headed {kind}.csv", frame.to_csv(index=False), rows, may_ask=kind == "numbers")
        yield Form(f"R's {kind}.csv", frame.rename(columns=lambda at: f"V{at + 1}").to_csv(na_rep="NA"), rows)


def _list_forms(baskets, chance):
    for name, spell in LIST_SPELLINGS.items():
        cells = pd.Series(map(spell, baskets), name="items")
        yield Form(f"{name} with key.csv", cells.to_csv(index_label="order_id"), baskets)
        yield Form(f"{name} alone.csv", cells.to_csv(index=False, header=False), baskets)
    numbers = _as_numbers(baskets)
    for name, mark in ("spaces", " "), ("commas", ","):
        cells = pd.Series([mark.join(map(str, basket)) for basket in numbers], name="products")
        yield Form(f"numbers and {name}.csv", cells.to_csv(index_label="order_id"), numbers)
    for name, mark in ("slashes", "/"), ("pluses", " + "):
        cells = pd.Series(map(mark.join, baskets), name="items")
        yield Form(f"{name}.csv", cells.to_csv(index_label="order_id"), baskets, may_ask=True)
    yield Form("order and basket.csv", pd.Series(numbers, name="basket").to_csv(index_label="order"), numbers)
    yield Form("a series.csv", pd.Series(baskets).to_csv(), baskets)
    yield Form("printed.txt", _lines(baskets), baskets)
    sales = [(10**9 + row, _day(row), chance.choice(NAMES), basket, "Cash") for row, basket in enumerate(baskets)]
    frame = pd.DataFrame(sales, columns=["Transaction_ID", "Date", "Customer", "Product", "Payment"])
    yield Form("sales.csv", frame.to_csv(index=False), baskets)
    films = [(row, f"Film {row}, The", "|".join(basket)) for row, basket in enumerate(baskets)]
    yield Form("films.csv", pd.DataFrame(films, columns=["movieId", "title", "genres"]).to_csv(index=False), baskets)


def _invoices(baskets, chance):
    lines = [
        (536_000 + row, f"S{GOODS.index(item)}", item, chance.randint(1, 5), _day(row), 1.5 + GOODS.index(item))
        for row, basket in enumerate(baskets)
        for item in basket
    ]
    return pd.DataFrame(lines, columns=["key", "code", "item", "amount", "day", "price"])


def _long_forms(baskets, chance):
    invoices = _invoices(baskets, chance)

    def form(name, columns, may_ask=False, end="", **how):
        text = invoices[list(columns)].rename(columns=columns).to_csv(**{"index": False} | how)
        return Form(name, text + end, baskets, may_ask)

    plain, european = {"key": "order", "item": "item"}, {"sep": ";", "decimal": ","}
    yield form("retail.csv", {"key": "InvoiceNo", "code": "StockCode", "item": "Description"}, may_ask=True)
    yield form("bills.csv", {"key": "BillNo", "item": "Itemname", "amount": "Quantity", "price": "Price"}, **european)
    yield form("Belege.csv", {"key": "Beleg", "day": "Datum", "item": "Ware", "price": "Preis"}, True, **european)
    yield form("members.csv", {"key": "Member_number", "day": "Date", "item": "itemDescription"}, may_ask=True)
    yield form("dishes.csv", {"key": "order_id", "day": "date", "item": "dish", "price": "price"})
    yield form("drugs.csv", {"key": "patient_id", "item": "drug"})
    yield form("key second.csv", {"item": "thing", "key": "visit"}, may_ask=True)
    yield form("long with index.csv", plain, index=True)
    yield form("bare pairs.csv", plain, header=False)
    yield form("bare triples.csv", plain | {"price": "price"}, may_ask=True, header=False)
    yield form("R's long.txt", plain, index=True, **AS_R_WRITES)
    yield form("long with total.csv", plain | {"amount": "qty"}, end=f"Total,,{invoices.amount.sum()}\n")
    yield form("psql.csv", plain, sep="|", end=f"({len(invoices)} rows)\n")


def _onehot_forms(baskets, chance):
    invoices = _invoices(baskets, chance)
    flags = pd.DataFrame([[item in basket for item in GOODS] for basket in baskets], columns=GOODS)
    ones, amounts = flags.astype(int), invoices.pivot_table(index="key", columns="item", values="amount")
    yield Form("flags.csv", flags.to_csv(), baskets)
    yield Form("floats.csv", flags.astype(float).to_csv(index=False), baskets)
    yield Form("R's matrix.txt", ones.to_csv(**AS_R_WRITES), baskets)
    yield Form("crosstab.csv", pd.crosstab(invoices.key, invoices.item).to_csv(), baskets)
    yield Form("margins.csv", pd.crosstab(invoices.key, invoices.item, margins=True).iloc[:, :-1].to_csv(), baskets)
    yield Form("sums.csv", ones.to_csv() + "," + ",".join(map(str, ones.sum())) + "\n", baskets)
    for yes, no in ("t", "?"), ("x", ""), ("✓", ""), ("1", ""), ("Yes", "No"):
        yield Form(f"{yes} marks.csv", ones.map([no, yes].__getitem__).to_csv(index=False), baskets, no == "No")
    yield Form("names as marks.csv", (ones * np.array(GOODS, object)).to_csv(index=False), baskets, may_ask=True)
    yield Form("with shop.csv", ones.assign(shop=chance.choices(NAMES, k=len(ones))).to_csv(), baskets, may_ask=True)
    yield Form("with size.csv", ones.assign(Total=ones.sum(axis=1)).to_csv(index=False), baskets, may_ask=True)
    yield Form("pivot.csv", amounts.to_csv(), baskets, may_ask=True)
    yield Form("filled pivot.csv", amounts.fillna(0).to_csv(), baskets, may_ask=True)


def _table_forms(baskets, chance):
    def table(**values):
        return pd.DataFrame({name: chance.choices(own, k=len(baskets)) for name, own in values.items()})

    def form(name, frame, may_ask=False, more=None, **how):
        rows = [[f"{key}={value}" for key, value in row.dropna().items()] for _, row in frame.iterrows()]
        return Form(name, frame.assign(**more or {}).to_csv(**{"index": False} | how), rows, may_ask)

    people = table(sex=["m", "f"], city=["Leeds", "Porto", "Oslo"], smoker=["yes", "no"], job=["cook", "clerk"])
    rows, answers = range(len(people)), ["agree", "neutral", "disagree", "strongly agree"]
    yield form("people.csv", people, index=True)
    yield form("two columns.csv", people[["sex", "city"]])
    yield form("by city.csv", people.sort_values("city"))
    yield form("passengers.csv", people, more={"PassengerId": rows, "Name": [f"Smith{row}, Mr. Al" for row in rows]})
    yield form("timestamps.csv", people, more={"Timestamp": [f"2024/05/01 10:{row // 60}:{row % 60}" for row in rows]})
    yield form("R's table.txt", people, index=True, **AS_R_WRITES)
    yield form("R's names.csv", people.set_axis(["V1", "V2", "V3", "V4"], axis=1))
    yield form("bare table.csv", people.set_axis(list("1234"), axis=1), header=False)
    levels, flags = ["low", "medium", "high"], ["yes", "no"]
    yield form("shared scales.csv", table(pay=levels, rent=levels, car=flags, bike=flags, town=NAMES[:3], pet=["cat"]))
    yield form("optional column.csv", people.join(table(remark=["late", None, None])))
    yield form("one order a row.csv", people.rename(columns={"job": "product"}), True, {"order_id": rows})
    yield form("answers.csv", table(**{f"Q{number}": answers for number in range(1, 7)}))
    yield form("scores.csv", table(**{f"Q{number}": range(1, 6) for number in range(1, 5)}))
    yield form("flights.csv", table(origin=NAMES, to=NAMES, carrier=["AA", "BA"], late=["yes", "no"]), may_ask=True)
    for name, mark in ("Orange.tab", "\t"), ("Orange.csv", ","):
        orange = form(name, people, sep=mark)
        yield orange._replace(text=orange.text.replace("\n", "\nd,d,d,d\n,,,class\n".replace(",", mark), 1))
    survey = form("survey.csv", people, may_ask=True)
    yield survey._replace(text=survey.text.replace("\n", "\nYour sex?,Your town?,Do you smoke?,Your job?\n", 1))
