"""The public data sets. A new one is one entry here.

The six sets of Koh and Rountree (2005) are prepared so that the paper's passes and itemset counts come out: every
column gives items, the class and the zeros included, and rows with a missing value are dropped.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from miners.datasets.columns import ColumnRecipe, coded, even_bins, named_bins, plain
from miners.errors import InputError

# By the first folder of an entry's path, which is also its path in a mirror and in the cache.
SERVERS = {
    "uci": "https://archive.ics.uci.edu/ml/machine-learning-databases/",
    "fimi": "https://fimi.uantwerpen.be/data/",
}
UCI_ARCHIVES = "https://archive.ics.uci.edu/static/public/"  # UCI's newer addresses: a zip file for each set


@dataclass(frozen=True)
class Entry:
    path: str
    sha256: str
    credit: str
    columns: Sequence[ColumnRecipe] = ()  # none for a file of baskets in FIMI's form
    archive: str | None = None  # the zip file under UCI_ARCHIVES that holds it too

    @property
    def address(self) -> str:
        server, rest = self.path.split("/", 1)
        return SERVERS[server] + rest

    @property
    def archive_address(self) -> str | None:
        return self.archive and UCI_ARCHIVES + self.archive


_UCI = "UCI Machine Learning Repository, CC BY 4.0"
_BAYARDO = "Roberto Bayardo, from UCI data; FIMI repository"
_COLORS = "b=buff c=cinnamon e=red g=gray h=chocolate k=black n=brown o=orange p=pink r=green u=purple w=white y=yellow"
_SURFACES = "f=fibrous g=grooves k=silky s=smooth y=scaly"

CATALOGUE = {
    "tae": Entry(
        "uci/tae/tae.data",
        "e83ec0a1000f4d2a7d19de9de2fc8c381357304c5c8ff942779136a9e0eefca4",
        f"Wei-Yin Loh and Tjen-Sien Lim; {_UCI}, doi:10.24432/C55P6M",
        [
            coded("native-english", "1=yes 2=no"),
            *plain("instructor course"),
            coded("semester", "1=summer 2=regular"),
            even_bins("class-size", 10),
            coded("rating", "1=low 2=medium 3=high"),
        ],
        archive="100/teaching+assistant+evaluation.zip",
    ),
    "bridges": Entry(
        "uci/bridges/bridges.data.version2",
        "0325317228d4e267c272ffa201ba6ae1896d7415af49dc16ddb426c45750b012",
        f"Yoram Reich and Steven Fenves; {_UCI}",
        plain("id river location erected purpose length lanes clear-g through-or-deck material span rel-l type"),
        archive="18/pittsburgh+bridges.zip",
    ),
    "zoo": Entry(
        "uci/zoo/zoo.data",
        "cddc71c26ab9bc82795b8f4ff114cade41885d92720c6af29ffb69bcf73f0315",
        f"Richard Forsyth; {_UCI}, doi:10.24432/C5R59V",
        plain(
            "animal hair feathers eggs milk airborne aquatic predator toothed backbone breathes venomous fins legs "
            "tail domestic catsize type"
        ),
        archive="111/zoo.zip",
    ),
    "flags": Entry(
        "uci/flags/flag.data",
        "ff7061c0838b2916906040057a2fb6505b5ed43c7f4a231a2c59d0e37bdac3fb",
        f"Richard Forsyth, from the Collins Gem Guide to Flags; {_UCI}, doi:10.24432/C52C7Z",
        [
            *plain("country landmass zone"),
            even_bins("area", 100),
            even_bins("population", 10),
            *plain(
                "language religion bars stripes colours red green blue gold white black orange main-hue circles "
                "crosses saltires quarters sunstars crescent triangle icon animate text top-left bottom-right"
            ),
        ],
        archive="40/flags.zip",
    ),
    "mushroom": Entry(
        "uci/mushroom/agaricus-lepiota.data",
        "e65d082030501a3ebcbcd7c9f7c71aa9d28fdfff463bf4cf4716a3fe13ac360e",
        f"Jeff Schlimmer, from the Audubon Society Field Guide; {_UCI}, doi:10.24432/C5959T",
        [
            coded("class", "e=edible p=poisonous"),
            coded("cap-shape", "b=bell c=conical f=flat k=knobbed s=sunken x=convex"),
            coded("cap-surface", _SURFACES),
            coded("cap-color", _COLORS),
            coded("bruises", "f=no t=yes"),
            coded("odor", "a=almond c=creosote f=foul l=anise m=musty n=none p=pungent s=spicy y=fishy"),
            coded("gill-attachment", "a=attached d=descending f=free n=notched"),
            coded("gill-spacing", "c=close d=distant w=crowded"),
            coded("gill-size", "b=broad n=narrow"),
            coded("gill-color", _COLORS),
            coded("stalk-shape", "e=enlarging t=tapering"),
            coded("stalk-root", "b=bulbous c=club e=equal r=rooted u=cup z=rhizomorphs"),
            coded("stalk-surface-above-ring", _SURFACES),
            coded("stalk-surface-below-ring", _SURFACES),
            coded("stalk-color-above-ring", _COLORS),
            coded("stalk-color-below-ring", _COLORS),
            coded("veil-type", "p=partial u=universal"),
            coded("veil-color", _COLORS),
            coded("ring-number", "n=none o=one t=two"),
            coded("ring-type", "c=cobwebby e=evanescent f=flaring l=large n=none p=pendant s=sheathing z=zone"),
            coded("spore-print-color", _COLORS),
            coded("population", "a=abundant c=clustered n=numerous s=scattered v=several y=solitary"),
            coded("habitat", "d=woods g=grasses l=leaves m=meadows p=paths u=urban w=waste"),
        ],
        archive="73/mushroom.zip",
    ),
    "soybean-large": Entry(
        "uci/soybean/soybean-large.data",
        "04b99f2728ded9f544022d2b4f6cce0ebe11ef5c9d44f10e21acd7093876507e",
        f"Ryszard Michalski and R. L. Chilausky; {_UCI}, doi:10.24432/C5JG6Z",
        plain(
            "disease date plant-stand precipitation temperature hail crop-history area-damaged severity "
            "seed-treatment germination plant-growth leaves leafspot-halo leafspot-margin leafspot-size leaf-shred "
            "leaf-malformation leaf-mildew stem lodging stem-cankers canker-lesion fruiting-bodies external-decay "
            "mycelium internal-discolor sclerotia fruit-pods fruit-spots seed mold-growth seed-discolor seed-size "
            "shriveling roots"
        ),
        archive="90/soybean+large.zip",
    ),
    "adult": Entry(
        "uci/adult/adult.data",
        "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
        f"Ronny Kohavi and Barry Becker; {_UCI}",
        [
            named_bins("age", {0: "17-24", 25: "25-34", 35: "35-44", 45: "45-54", 55: "55-64", 65: "65+"}),
            ColumnRecipe("workclass"),
            ColumnRecipe("fnlwgt", None),  # the census's sampling weight, not a trait of the person
            ColumnRecipe("education"),
            ColumnRecipe("education-num", None),  # the column before, as a number
            *plain("marital-status occupation relationship race sex"),
            named_bins("capital-gain", {0: "none", 1: "1-4999", 5000: "5000+"}),
            named_bins("capital-loss", {0: "none", 1: "some"}),
            named_bins("hours-per-week", {0: "1-34", 35: "35-40", 41: "41-59", 60: "60+"}),
            ColumnRecipe("native-country"),
            ColumnRecipe("income", {"<=50K": "up-to-50K", ">50K": "over-50K"}.__getitem__),
        ],
        archive="2/adult.zip",
    ),
    "chess": Entry("fimi/chess.dat", "a12ea887df58a396709430af5bf0a9a32d1f6eba8e7c13dd41f28b98572c5db2", _BAYARDO),
    "connect": Entry("fimi/connect.dat", "4af29e7a6e3dc9da6698ddd6440d619a76450623ee2166c011e317c58291fd8a", _BAYARDO),
    "fimi-mushroom": Entry(
        "fimi/mushroom.dat", "6cf94bc482712c3936f0b40c921381ab2b776c3d9941880fecac4d83ca5cbeb5", _BAYARDO
    ),
    "retail": Entry(
        "fimi/retail.dat",
        "d967431ba522e32f0fbb243f2ee113ecd4cb374cb0234c1b0858dae1d499a055",
        "Tom Brijs, who asks for credit (Brijs and others, KDD 1999) and a copy of work that uses it; FIMI repository",
    ),
    "T10I4D100K": Entry(
        "fimi/T10I4D100K.dat",
        "464d7b87aa7fdc0dc432ddad0493515569b2968b0f229ce39399c454a8c62e0c",
        "IBM's QUEST generator; FIMI repository",
    ),
}


def find_entry(name: str) -> Entry | None:
    """The entry of that name, in any letter case."""
    return next((entry for known, entry in CATALOGUE.items() if known.lower() == name.lower()), None)


def require_entry(name: str) -> Entry:
    entry = find_entry(name)
    if entry is None:
        raise InputError(f"the catalogue has no {name!r}; it has {', '.join(CATALOGUE)}")
    return entry
