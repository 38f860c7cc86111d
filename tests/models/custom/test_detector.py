import json

import numpy as np
import pytest
from echo_support import room, times, tone
from onnx import TensorProto, helper, numpy_helper

from csid.drivers.errors import CsidError
from csid.models.sensor import Sensor
from csid.models.store.folders import load_model
from csid.models.tuning import tune


def direction_model(
    folder, name="doppler_db", shape=(1, 4, 100), *, kind=np.float32, last="Softmax", **card
):
    """`nearer` or `away` by the sign of the Doppler shift, and `still` without one."""
    weights = np.zeros((shape[-1], 3), kind)
    weights[:49], weights[50:] = (0, -1, 1), (0, 1, -1)
    constants = {"weights": weights, "bias": np.array([25, 0, 0], kind)}
    tensor = helper.np_dtype_to_tensor_dtype(np.dtype(kind))
    nodes = [
        helper.make_node("ReduceMean", [name], ["mean"], axes=[1], keepdims=0),
        helper.make_node("Gemm", ["mean", "weights", "bias"], ["logits"]),
        helper.make_node(last, ["logits"], ["shares"]),
        helper.make_node("Cast", ["shares"], ["out"], to=TensorProto.FLOAT),
    ]
    graph = helper.make_graph(
        nodes,
        "direction",
        [helper.make_tensor_value_info(name, tensor, shape)],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, [None, 3])],
        [numpy_helper.from_array(value, key) for key, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    usual = {"name": "m", "task": "custom", "labels": ["still", "nearer", "away"]}
    (folder / "model.json").write_text(json.dumps(usual | {"front_end": {"version": 2}} | card))
    return folder


def ends(model, step_s=100):
    """Of something that nears from 2 s to 5 s, leaves until 8 s, and leaves again from 10 s on."""
    time_s = times(13, 100)
    packets = room(time_s, tone(np.interp(time_s, [2, 5, 8, 10, 13], [60, 120, 60, 60, 0]), 1))
    return [it for it in Sensor([model]).run(packets.in_steps(step_s)) if it.topic == "custom.end"]


def test_each_label_gives_an_episode_however_the_packets_are_cut(tmp_path):
    model = load_model(direction_model(tmp_path))

    found = ends(model)

    assert [(it.label, it.reason) for it in found] == [
        ("nearer", "changed"),
        ("away", "changed"),
        ("away", "stream_ended"),
    ]
    times_s = np.array([(it.start_s, it.end_s) for it in found])
    assert times_s == pytest.approx(np.array([(2, 5), (5, 8), (10, 13)]), abs=0.5)
    assert ends(model, 0.07) == ends(model, 1.3) == found


def test_a_hold_time_bridges_a_pause_but_does_not_delay_another_label(tmp_path):
    nearer, away = ends(tune(load_model(direction_model(tmp_path)), hold_s=5, sensitivity=0.6))

    assert (nearer.end_s, away.start_s, away.end_s) == pytest.approx((5, 5, 13), abs=0.5)
    assert nearer.decided_s < 6.5


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"name": "input"}, "its input 'input' is none of doppler_db, motion_db"),
        ({"shape": (1, 4, 64)}, r"the shape \[1, 4, 64\], and csid gives \[1, 4, 100\]"),
        ({"shape": (32, 4, 100)}, r"the shape \[32, 4, 100\], and csid gives \[1, 4, 100\]"),
        ({"shape": (1, "n", 100)}, "a fixed number of frames"),
        ({"kind": np.float64}, "is float64, and csid gives float32"),
        ({"last": "Identity"}, "no probabilities"),
        ({"labels": ["a", "b"]}, r"does not give 2 probabilities: their shape is \(1, 3\)"),
        ({"front_end": {}}, '"front_end": {"version": 2}'),
        ({"thresholds": {"chance": 1}}, "no threshold 'chance'"),
    ],
)
def test_a_graph_that_does_not_fit_is_told_why(tmp_path, fault, message):
    with pytest.raises(CsidError, match=message) as refusal:
        load_model(direction_model(tmp_path, **fault))

    assert "damaged" not in str(refusal.value)
