# The nightly job on Kubernetes: a cluster for each run, deleted after it.
# Needs KubeRay 1.6 or later with the RayCronJob feature gate. See docs/nightly.md.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: eduvl
  annotations:
    # A role with infra/s3-policy.json attached. No key is stored anywhere.
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/eduvl-worker
---
apiVersion: ray.io/v1
kind: RayCronJob
metadata:
  name: eduvl-nightly
spec:
  schedule: "0 2 * * *" # by the operator's clock, which is UTC unless you changed it
  jobTemplate:
    entrypoint: >-
      python jobs/summarize.py 's3://my-news/dumps/{yesterday}/'
      --out 's3://my-news/summaries/{yesterday}/'
      --compare-to 's3://my-news/summaries/{yesterday-1}/'
    backoffLimit: 2 # a retry finishes only the missing work
    activeDeadlineSeconds: 72000
    shutdownAfterJobFinishes: true
    ttlSecondsAfterFinished: 300
    rayClusterSpec:
      rayVersion: "2.61.0"
      authOptions: { mode: token }
      enableInTreeAutoscaling: true
      autoscalerOptions: { version: v2, idleTimeoutSeconds: 60 }
      headGroupSpec:
        serviceType: ClusterIP
        rayStartParams: { num-cpus: "0" } # runs the driver and no model
        template:
          metadata:
            labels: &labels { app: eduvl }
          spec:
            serviceAccountName: eduvl
            securityContext: &unprivileged { runAsNonRoot: true }
            containers:
              - name: head
                image: &image 111122223333.dkr.ecr.us-east-1.amazonaws.com/eduvl:0.2.1
                resources:
                  limits: { cpu: "2", memory: 8Gi }
      workerGroupSpecs:
        - groupName: cpu
          replicas: 0
          minReplicas: 0
          maxReplicas: 16
          rayStartParams: {}
          template:
            metadata:
              labels: *labels
            spec:
              serviceAccountName: eduvl
              securityContext: *unprivileged
              containers:
                - name: worker
                  image: *image
                  resources:
                    limits: { cpu: "8", memory: 16Gi }
        - groupName: gpu # starts only for --device cuda
          replicas: 0
          minReplicas: 0
          maxReplicas: 4
          rayStartParams: {}
          template:
            metadata:
              labels: *labels
            spec:
              serviceAccountName: eduvl
              securityContext: *unprivileged
              containers:
                - name: worker
                  image: *image
                  resources:
                    limits: { cpu: "6", memory: 24Gi, nvidia.com/gpu: "1" }
---
# Ray runs any code that it is sent. Only the job's own pods and KubeRay may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: eduvl
spec:
  podSelector:
    matchLabels: { app: eduvl }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app: eduvl }
    - ports:
        - port: 8265
      from:
        - podSelector: # the pod that submits the job
            matchExpressions:
              - { key: batch.kubernetes.io/job-name, operator: Exists }
        - namespaceSelector: {}
          podSelector:
            matchLabels: { app.kubernetes.io/name: kuberay-operator }
