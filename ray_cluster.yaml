# A Ray cluster on AWS: a small CPU head, and workers that exist only while a job needs them.
# docs/nightly.md says what to fill in: the image, the region and the two instance profiles.
cluster_name: eduvl
auth_mode: token
max_workers: 20
upscaling_speed: 2.0
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-east-1
  cache_stopped_nodes: false
  # No public addresses: reach the head from inside the VPC, or over a VPN.
  use_internal_ips: true

auth:
  ssh_user: ubuntu

docker:
  image: 111122223333.dkr.ecr.us-east-1.amazonaws.com/eduvl:0.2.1 # built from infra/Dockerfile
  container_name: eduvl
  run_options: ["--ulimit nofile=65536:65536"]

head_node_type: head
available_node_types:
  head:
    resources: { CPU: 0 } # runs the driver and no model
    node_config:
      InstanceType: m7i.xlarge
      IamInstanceProfile: { Name: eduvl-head }
      MetadataOptions: &metadata { HttpTokens: required }
      BlockDeviceMappings: &disk
        - DeviceName: /dev/sda1
          Ebs: { VolumeSize: 150, VolumeType: gp3, Encrypted: true }
  cpu:
    min_workers: 0
    max_workers: 16
    resources: { CPU: 16 }
    node_config:
      InstanceType: c7a.4xlarge
      InstanceMarketOptions: { MarketType: spot } # a lost node costs only its shards in flight
      IamInstanceProfile: { Name: eduvl-worker }
      MetadataOptions: *metadata
      BlockDeviceMappings: *disk
  gpu:
    min_workers: 0
    max_workers: 4
    resources: { CPU: 8, GPU: 1 }
    node_config:
      InstanceType: g6.2xlarge
      IamInstanceProfile: { Name: eduvl-worker }
      MetadataOptions: *metadata
      BlockDeviceMappings: *disk

initialization_commands:
  - >-
    aws ecr get-login-password --region us-east-1 |
    docker login --username AWS --password-stdin 111122223333.dkr.ecr.us-east-1.amazonaws.com

# The image has everything; Ray's defaults would install more.
setup_commands: []
head_setup_commands: []
worker_setup_commands: []

# The dashboard runs any code that it is sent, so it listens on loopback: `ray dashboard` tunnels.
head_start_ray_commands:
  - ray stop
  - >-
    ray start --head --port=6379 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - ray start --address=$RAY_HEAD_IP:6379
