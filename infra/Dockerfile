# From the repository's root:  docker build -f infra/Dockerfile -t eduvl:0.2.1 .
# One image serves CPU and GPU nodes. For a much smaller one without CUDA, add
#   --build-arg TORCH_INDEX=https://download.pytorch.org/whl/cpu
FROM python:3.11-slim-bookworm

# Ray's cluster launcher needs ssh and rsync, KubeRay's probes wget, and Triton a C compiler.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends g++ openssh-client procps rsync wget \
    && rm -rf /var/lib/apt/lists/*

ARG TORCH_INDEX=https://pypi.org/simple
ARG RAY_VERSION=2.61.0
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1 RAY_USAGE_STATS_ENABLED=0
RUN pip install --index-url "$TORCH_INDEX" torch

COPY pyproject.toml README.md LICENSE /src/
COPY eduvl /src/eduvl
RUN pip install /src "ray==$RAY_VERSION" && rm -rf /src

RUN useradd --create-home --uid 1000 ray
USER 1000
WORKDIR /home/ray
COPY jobs jobs
CMD ["eduvl", "--help"]
