"""What can be checked of the deployment files without a cloud."""

import json
import re
import shlex
import tomllib
from fnmatch import fnmatchcase
from pathlib import Path

import botocore.session
import pytest
import typer
import yaml
from botocore.validate import validate_parameters
from packaging.requirements import Requirement

from eduvl.cli.app import app

ROOT = Path(__file__).parents[2]
CLUSTER = yaml.safe_load((ROOT / "ray_cluster.yaml").read_text())
KUBERNETES = {
    manifest["kind"]: manifest
    for manifest in yaml.safe_load_all((ROOT / "infra/nightly.yaml").read_text())
}
JOB = KUBERNETES["RayCronJob"]["spec"]["jobTemplate"]
POLICY = json.loads((ROOT / "infra/s3-policy.json").read_text())
DOCKERFILE = (ROOT / "infra/Dockerfile").read_text()


@pytest.fixture
def nightly_options(monkeypatch):
    monkeypatch.setenv("EDUVL_TODAY", "2026-01-01")
    _, script, *arguments = shlex.split(JOB["entrypoint"])
    assert (ROOT / script).is_file()
    command = typer.main.get_command(app).commands["summarize"]
    return command.make_context("summarize", arguments).params


def allows(action, key):
    return any(
        action in statement["Action"] and fnmatchcase(f"arn:aws:s3:::{key}", resource)
        for statement in POLICY["Statement"]
        for resource in statement["Resource"]
    )


def test_ray_accepts_the_cluster_file_and_ec2_its_nodes():
    from ray.autoscaler._private.util import prepare_config, validate_config

    config = prepare_config(CLUSTER)
    validate_config(config)
    assert config["head_setup_commands"] == config["worker_setup_commands"] == []
    launch = botocore.session.Session().get_service_model("ec2").operation_model("RunInstances")
    for node in CLUSTER["available_node_types"].values():
        request = node["node_config"] | {"MinCount": 1, "MaxCount": 1}
        validate_parameters(request, launch.input_shape)
        assert request["InstanceType"] in launch.input_shape.members["InstanceType"].enum


def test_workers_scale_to_zero_and_heads_run_no_model():
    nodes = dict(CLUSTER["available_node_types"])
    assert nodes.pop(CLUSTER["head_node_type"])["resources"] == {"CPU": 0}
    assert {(node["min_workers"], "GPU" in node["resources"]) for node in nodes.values()} == {
        (0, False),
        (0, True),
    }
    spec = JOB["rayClusterSpec"]
    assert spec["headGroupSpec"]["rayStartParams"]["num-cpus"] == "0"
    assert spec["enableInTreeAutoscaling"]
    assert [group["minReplicas"] for group in spec["workerGroupSpecs"]] == [0, 0]


def test_no_dashboard_is_open():
    assert "--dashboard-host=127.0.0.1" in CLUSTER["head_start_ray_commands"][-1]
    assert CLUSTER["provider"]["use_internal_ips"]
    spec = JOB["rayClusterSpec"]
    assert CLUSTER["auth_mode"] == spec["authOptions"]["mode"] == "token"
    assert spec["headGroupSpec"]["serviceType"] == "ClusterIP"
    guarded = KUBERNETES["NetworkPolicy"]["spec"]["podSelector"]["matchLabels"]
    for group in (spec["headGroupSpec"], *spec["workerGroupSpecs"]):
        assert group["template"]["metadata"]["labels"].items() >= guarded.items()


def test_the_nightly_command_parses_and_the_policy_allows_just_that(nightly_options):
    [dump], out = nightly_options["inputs"], nightly_options["out"]
    assert (dump, out) == ("s3://my-news/dumps/2025-12-31/", "s3://my-news/summaries/2025-12-31/")
    assert nightly_options["compare_to"] == "s3://my-news/summaries/2025-12-30/"
    dump, out = dump.removeprefix("s3://"), out.removeprefix("s3://")
    assert allows("s3:GetObject", dump)
    assert all(allows(f"s3:{verb}Object", out) for verb in ("Get", "Put", "Delete"))
    assert not any(allows(f"s3:{verb}Object", dump) for verb in ("Put", "Delete"))
    assert not allows("s3:GetObject", "my-news/private/key")
    assert not any("*" in action for rule in POLICY["Statement"] for action in rule["Action"])


def test_the_image_has_what_the_job_needs():
    for line in re.findall(r"^COPY (.+) \S+$", DOCKERFILE, re.MULTILINE):
        assert all((ROOT / source).exists() for source in line.split())
    version = re.search(r"RAY_VERSION=(\S+)", DOCKERFILE)[1]
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    [ray] = [needed for needed in map(Requirement, project["dependencies"]) if needed.name == "ray"]
    spec = JOB["rayClusterSpec"]
    assert version == spec["rayVersion"]
    assert version in ray.specifier
    groups = (spec["headGroupSpec"], *spec["workerGroupSpecs"])
    images = {group["template"]["spec"]["containers"][0]["image"] for group in groups}
    assert images == {CLUSTER["docker"]["image"]}
