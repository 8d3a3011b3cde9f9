"""scikit-learn's projections and classifiers as ONNX graphs."""

import copy
import itertools
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.neighbors import KNeighborsClassifier

OPSET, ML_OPSET, IR_VERSION = 17, 3, 8


def affine(steps: Sequence[Any], width: int) -> tuple[np.ndarray, np.ndarray]:
    """The one matrix and offset that a chain of scalers, PCA and LDA amounts to.

    skl2onnx exports LDA only as a classifier, so projections are exported this way.
    """
    probes = np.vstack([np.zeros(width), np.eye(width)])
    for step in steps:
        probes = step.transform(probes)
    return (probes[1:] - probes[0]).astype(np.float32), probes[0].astype(np.float32)


def classifier_graph(projection: tuple[np.ndarray, np.ndarray], classifier: Any) -> bytes:
    """Features, projected, through a scikit-learn classifier, to the logarithms of its probabilities."""
    matrix, offset = projection
    calibrators = None
    if isinstance(classifier, CalibratedClassifierCV) and len(classifier.classes_) > 2:
        (calibrated,) = classifier.calibrated_classifiers_
        classifier, calibrators = copy.copy(calibrated.estimator), calibrated.calibrators
        classifier.decision_function_shape = "ovo"
    options = {"optim": "cdist"} if isinstance(classifier, KNeighborsClassifier) else {}  # 70 times as fast
    with warnings.catch_warnings(action="ignore", category=FutureWarning):  # about SVC attributes that it reads
        converted = to_onnx(
            classifier,
            np.zeros((1, matrix.shape[1]), np.float32),
            options={id(classifier): {"zipmap": False, **options}},
            target_opset={"": OPSET, "ai.onnx.ml": ML_OPSET},
        ).graph
    graph = GraphBuilder()
    graph.nodes.append(
        helper.make_node("Identity", [graph.project("features", matrix, offset)], [converted.input[0].name])
    )
    graph.nodes.extend(converted.node)
    graph.constants.extend(converted.initializer)
    scores = converted.output[-1].name
    probabilities = _platt(graph, scores, calibrators) if calibrators else scores
    return graph.finish(len(matrix), graph.Log(graph.Add(probabilities, np.float32(1e-6))))


def _platt(graph: "GraphBuilder", margins: str, calibrators: Sequence[Any]) -> str:
    """From an SVM's margin for each pair of classes to scikit-learn's calibrated probabilities.

    skl2onnx would spend several nodes on each pair, and they would cost several times as much as the SVM itself.
    """
    each = np.eye(len(calibrators))
    sides = np.array([first - second for first, second in itertools.combinations(each, 2)])
    lost = graph.Cast(graph.Less(margins, np.float32(0)), to=TensorProto.FLOAT)
    votes = graph.project(lost, -sides, sides.clip(min=0).sum(axis=0))
    scores = graph.Add(votes, graph.Div(graph.Softsign(graph.MatMul(margins, sides)), np.float32(3)))
    slopes, offsets = np.array([(calibrator.a_, calibrator.b_) for calibrator in calibrators]).T
    odds = graph.Neg(graph.Softplus(graph.Add(graph.Mul(scores, slopes), offsets)))
    return graph.Softmax(odds, axis=1)


class GraphBuilder:
    """`graph.Op(inputs, **attributes)` adds a node and returns its output's name. The input is `features`."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def __getattr__(self, operator: str) -> Callable[..., str]:
        def add(*inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
            names = [each if isinstance(each, str) else self._constant(np.asarray(each)) for each in inputs]
            self.nodes.append(helper.make_node(operator, names, [f"value{len(self.nodes)}"], **attributes))
            return self.nodes[-1].output[0]

        return add

    def project(self, rows: str, matrix: np.ndarray, offset: np.ndarray) -> str:
        return self.Add(self.MatMul(rows, matrix), offset)

    def finish(self, width: int, scores: str) -> bytes:
        ends = [
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, columns])]
            for name, columns in (("features", width), (scores, None))
        ]
        model = helper.make_model(
            helper.make_graph(self.nodes, "scorer", ends[0], ends[1], self.constants),
            opset_imports=[
                helper.make_opsetid(*each) for each in (("", OPSET), ("ai.onnx.ml", ML_OPSET), ("com.microsoft", 1))
            ],
            ir_version=IR_VERSION,
        )
        onnx.checker.check_model(model)
        return model.SerializeToString()

    def _constant(self, array: np.ndarray) -> str:
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name
