# The fetched sources, kept so that an update downloads only what is new. Only the client mounts them.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: lexiphylo-sources
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 10Gi
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: lexiphylo-update
spec:
  schedule: "17 3 * * 1"
  timeZone: Etc/UTC
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 86400
  jobTemplate:
    spec:
      # A retry continues from the work that is stored.
      backoffLimit: 2
      activeDeadlineSeconds: 518400
      # The pods stay a day for their logs.
      ttlSecondsAfterFinished: 86400
      template:
        spec:
          serviceAccountName: lexiphylo
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            fsGroup: 1000
            seccompProfile: { type: RuntimeDefault }
          containers:
            - name: client
              image: set-by-kustomization
              args:
                - update
                - $(JOB)
                - --out=$(OUT)
                - --workers=$(WORKERS)
                - --set=cluster.kind=kubernetes
                - --set=cluster.kubernetes.image=$(IMAGE)
                - --set=cluster.kubernetes.secrets=["lexiphylo-s3"]
              envFrom:
                - configMapRef: { name: lexiphylo }
                - secretRef: { name: lexiphylo-s3 }
              env:
                - { name: XDG_CACHE_HOME, value: /cache }
                - name: POD_NAME
                  valueFrom: { fieldRef: { fieldPath: metadata.name } }
                - name: POD_UID
                  valueFrom: { fieldRef: { fieldPath: metadata.uid } }
              resources:
                requests: { cpu: "1", memory: 8Gi }
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: sources, mountPath: /cache }
          volumes:
            - name: sources
              persistentVolumeClaim: { claimName: lexiphylo-sources }
