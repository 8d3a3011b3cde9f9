import json
import shutil
import unicodedata

import cv2
import numpy as np
import pytest
from PIL import Image

from roadtally.model import Model
from roadtally_train.datasets import read_dataset
from tests.support import (
    LINE_OPTION,
    LINE_TOML,
    SHORT_TRUTH,
    call,
    count_file,
    refused,
    rendered_crops,
    seen,
    write_dataset,
)

OWN_NAMES = {"car": "Pkw", "van": "Lieferwagen <b>$x^$", "bicycle": "vélo cargo", "background": "background"}
OWN_TRUTH = [(OWN_NAMES[kind], direction) for kind, direction in SHORT_TRUTH]


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    crops, names = rendered_crops(OWN_NAMES, 24)
    return write_dataset(tmp_path_factory.mktemp("dataset"), crops, [OWN_NAMES[name] for name in names])


def test_a_users_own_classes_are_fitted_evaluated_and_counted(dataset, clip, tmp_path):
    call("roadtally-train", "fit", dataset, "--out", tmp_path / "model")
    figures = json.loads(call("roadtally-train", "evaluate", tmp_path / "model", dataset, "--json").stdout)
    assert figures["accuracy"] > 0.95
    assert figures["recall"].keys() == set(OWN_NAMES.values())
    assert (
        seen(count_file(clip, tmp_path, LINE_OPTION, "--model", tmp_path / "model", "--state", tmp_path / "state"))
        == OWN_TRUTH
    )
    (tmp_path / "node.toml").write_text(f'model = "model"\n[camera]\nsource = "{clip}"\n{LINE_TOML}')
    assert (
        seen(map(json.loads, call("roadtally", "run", "--config", tmp_path / "node.toml").stdout.splitlines()))
        == OWN_TRUTH
    )


@pytest.mark.parametrize(("detector", "method"), [("blobs", "pixels"), ("blocks", "fuzzy-svm")])
def test_the_whole_path_works_with_no_neural_network(dataset, clip, tmp_path, detector, method):
    call("roadtally-train", "fit", dataset, "--method", method, "--out", tmp_path / "model")
    events = count_file(clip, tmp_path, LINE_OPTION, "--model", tmp_path / "model", "--detector", detector)
    assert seen(events) == OWN_TRUTH
    assert events[0]["model"].startswith(detector)
    assert not list((tmp_path / "model").glob("embedding*"))


def test_best_is_the_method_that_validates_best(tmp_path):
    small = write_dataset(tmp_path / "small", *rendered_crops(["car", "van", "truck"], 5))
    *table, _ = call(
        "roadtally-train", "fit", small, "--method", "best", "--out", tmp_path / "model"
    ).stdout.splitlines()[1:]
    validated = {row.split()[0]: float(row.split()[1].rstrip("%")) for row in table}
    assert len(validated) == 17
    assert validated[Model.load(tmp_path / "model").classifier.spec["method"]] == max(validated.values())


def test_compare_writes_one_page_that_keeps_names_as_text(dataset, tmp_path):
    methods = ["--method=dfvs", "--method=fuzzy-svm"]
    call(
        "roadtally-train",
        "compare",
        dataset,
        *methods,
        "--out",
        tmp_path / "page.html",
        "--json",
        tmp_path / "figures.json",
    )
    page, study = (tmp_path / "page.html").read_text(), json.loads((tmp_path / "figures.json").read_text())
    assert f"<td>dfvs<td>{study['methods']['dfvs']['accuracy']:.1%}" in page
    assert page.count('src="data:image/svg') == page.count("src=") == 9
    assert "<b>" not in page
    assert study["sweeps"].keys() == {"dfvs eigenvectors", "feature sets", "gamma and C"}
    occluded = study["methods"]["dfvs"]["occluded"]
    assert occluded["0.4"] < occluded["0"]


def test_corrected_crops_change_the_factory_models_mind_and_no_class_is_forgotten(clip, tmp_path):
    count_file(clip, tmp_path, LINE_OPTION, "--crops", crops := tmp_path / "crops")
    assert sorted(path.parent.name for path in crops.glob("*/*.png")) == ["bicycle", "car", "van"]
    write_dataset(crops, rendered_crops(["van", "car"], 10)[0], ["Minibus"] * 10 + ["Car"] * 10)
    shutil.move(next(crops.glob("van/*")), crops / "Minibus")
    call("roadtally-train", "fit", crops, "--base", "--out", tmp_path / "model")
    assert [name for name, _ in seen(count_file(clip, tmp_path, LINE_OPTION, "--model", tmp_path / "model"))] == [
        "car",
        "Minibus",
        "bicycle",
    ]
    others = write_dataset(tmp_path / "others", *rendered_crops(["bus", "person", "motorcycle"], 10))
    assert (
        min(
            json.loads(call("roadtally-train", "evaluate", tmp_path / "model", others, "--json").stdout)[
                "recall"
            ].values()
        )
        >= 0.6
    )


def test_an_ordinary_folder_is_read(tmp_path, capsys):
    picture = np.zeros((40, 60, 3), np.uint8)
    picture[:, 30:] = 200
    image, exif = Image.fromarray(picture), Image.Exif()
    exif[0x0112] = 6
    (folder := tmp_path / unicodedata.normalize("NFD", "vélo cargo") / "May 2027").mkdir(parents=True)
    for name in ("a.JPG", "b é.png", "c.bmp", "d.webp", "e.tif", "f.gif"):
        image.save(folder / name)
    image.convert("L").save(folder / "grey.png")
    image.convert("RGBA").save(folder / "alpha.png")
    image.convert("CMYK").save(folder / "print.jpg")
    image.rotate(90, expand=True).save(folder / "phone.jpeg", exif=exif)
    cv2.imwrite(str(tmp_path / "deep.png"), picture[..., 0].astype(np.uint16) << 8)
    (tmp_path / "deep.png").rename(folder / "deep.png")
    for name in ("Thumbs.db", ".DS_Store", "._a.JPG", "broken.jpg"):
        (folder / name).write_bytes(b"junk")
    (folder / "cut.png").write_bytes((folder / "b é.png").read_bytes()[:70])

    data = read_dataset(tmp_path)
    assert data.names.tolist() == ["vélo cargo"] * 11
    assert max(cv2.absdiff(crop, picture).mean() for crop in data.crops) < 3
    assert [line.split("/")[-1].split(":")[0] for line in capsys.readouterr().err.splitlines()] == [
        "broken.jpg",
        "cut.png",
    ]


def test_mistakes_get_one_line_and_cost_nothing(dataset, tmp_path):
    out = ("--out", tmp_path / "model")
    thin = write_dataset(tmp_path / "thin", *rendered_crops(["car", "van"], 3))
    assert "'car' needs at least 5 usable images, and has 3" in refused("roadtally-train", "fit", thin, *out)
    assert "one folder of images for each class" in refused("roadtally-train", "fit", thin / "car", *out)
    assert "did you mean 'pca-svm'" in refused("roadtally-train", "fit", dataset, "--method", "pca_svm", *out)
    assert "default method only" in refused("roadtally-train", "fit", dataset, "--method", "lda", "--base", *out)
    assert "something other than a model" in refused("roadtally-train", "fit", dataset, "--out", thin)
    assert len(list(thin.glob("*/*.png"))) == 6
    both = ("--out", tmp_path / "page", "--json", tmp_path / "thin" / ".." / "page")
    assert "named twice" in refused("roadtally-train", "compare", dataset, *both)
    call("roadtally-train", "fit", dataset, "--method", "divs", *out)
    assert "does not know the class 'car'" in refused("roadtally-train", "evaluate", tmp_path / "model", thin)
