"""Every method, by the name that `--method` takes."""

from collections.abc import Callable, Sequence

from roadtally.bundle import FACTORY, Bundle
from roadtally.classifier import BACKGROUND
from roadtally.errors import InputError
from roadtally.features.surf import check_surf, has_surf
from roadtally.tables import nearest
from roadtally_train.methods.bag_of_words import BagOfWords
from roadtally_train.methods.boosted import Boosted
from roadtally_train.methods.constellation import Constellation
from roadtally_train.methods.dfvs import Dfvs
from roadtally_train.methods.divs import Divs
from roadtally_train.methods.estimators import Features, Method
from roadtally_train.methods.fusion import Fusion
from roadtally_train.methods.fuzzy_svm import FuzzySvm
from roadtally_train.methods.kernel_ridge import KernelRidge
from roadtally_train.methods.lda import Lda
from roadtally_train.methods.lda_svm import LdaSvm
from roadtally_train.methods.pca_svm import PcaSvm

PIXELS = Features({"kind": "pixels", "size": [40, 40]})
EDGES = Features({"kind": "edges", "size": [72, 72]})
MOMENTS = Features({"kind": "moments"})
GRADIENTS = Features({"kind": "gradients", "size": [160, 64]})
SIFT = Features({"kind": "sift", "size": [200, 80]})
SURF = Features({"kind": "surf", "size": [400, 160]})
FOR_MAKES = ("fronts", "bag-of-sift", "bag-of-surf")


def factory_embedding(part: str) -> Features:
    bundle = Bundle(FACTORY)
    spec = bundle.manifest[part]["features"]
    return Features(spec, {spec["graph"]: bundle.contents[spec["graph"]]})


def _boosted(classes: Sequence[str]) -> Method:
    background = sorted(classes).index(BACKGROUND) if BACKGROUND in classes else None
    return Method(Features({"kind": "pixels", "size": [30, 30]}), Boosted(background=background))


# Each is given the names of the classes.
METHODS: dict[str, Callable[[Sequence[str]], Method]] = {
    "wide": lambda _: Method(factory_embedding("general"), KernelRidge()),
    "default": lambda _: Method(factory_embedding("classifier"), LdaSvm()),
    "pixels": lambda _: Method(PIXELS, LdaSvm()),
    "dfvs": lambda _: Method(PIXELS, Dfvs()),
    "divs": lambda _: Method(PIXELS, Divs()),
    "pca-svm": lambda _: Method(PIXELS, PcaSvm()),
    "lda": lambda _: Method(PIXELS, Lda()),
    "constellation-implicit": lambda _: Method(EDGES, Constellation(explicit=False)),
    "constellation-explicit": lambda _: Method(EDGES, Constellation(explicit=True)),
    "fusion": lambda _: Method(PIXELS, Fusion()),
    "fuzzy-svm": lambda _: Method(MOMENTS, FuzzySvm("nested")),
    "ddag-svm": lambda _: Method(MOMENTS, FuzzySvm("ddag")),
    "one-against-rest-svm": lambda _: Method(MOMENTS, FuzzySvm("one-against-rest")),
    "boosted": _boosted,
    "fronts": lambda _: Method(GRADIENTS, KernelRidge()),
    "bag-of-sift": lambda _: Method(SIFT, BagOfWords()),
    "bag-of-surf": lambda _: Method(SURF, BagOfWords()),
}


def installed_methods() -> list[str]:
    return [name for name in METHODS if name != "bag-of-surf" or has_surf()]


def check_method(name: str, also: Sequence[str] = ()) -> str:
    if name not in (*METHODS, *also):
        raise InputError(f"there is no method {name!r}; {nearest(name, (*METHODS, *also))}")
    if name == "bag-of-surf":
        check_surf()
    return name
