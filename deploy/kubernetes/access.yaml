# What the client needs: to create and delete its DaskCluster, and to create that cluster's TLS key.
# The sweep also lists clusters and pods.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: lexiphylo
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: lexiphylo
rules:
  - apiGroups: [kubernetes.dask.org]
    resources: [daskclusters]
    verbs: [create, get, list, delete]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: lexiphylo
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: lexiphylo
subjects:
  - kind: ServiceAccount
    name: lexiphylo
