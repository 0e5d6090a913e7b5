# Set the image, the bucket and the schedule, then: kubectl apply -k deploy/kubernetes
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: lexiphylo
resources:
  - namespace.yaml
  - access.yaml
  - update.yaml
  - sweep.yaml
configMapGenerator:
  - name: lexiphylo
    literals:
      - IMAGE=registry.example.org/lexiphylo:0.2.0
      - OUT=s3://example-bucket/lexiphylo
      - JOB=paper
      - WORKERS=16
# The client and its workers must have the same image, so it is written once, above.
replacements:
  - source: { kind: ConfigMap, name: lexiphylo, fieldPath: data.IMAGE }
    targets:
      - select: { kind: CronJob }
        fieldPaths: [spec.jobTemplate.spec.template.spec.containers.0.image]
