# An example: "perf-jvm monitor" on each node, for the JVMs of all its pods. Set the image and the endpoint.
# docs/deploying.md has the steps, and says what has been run.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: perf-jvm
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: perf-jvm
  template:
    metadata:
      labels:
        app.kubernetes.io/name: perf-jvm
    spec:
      hostPID: true
      automountServiceAccountToken: false
      nodeSelector:
        kubernetes.io/os: linux
      # For the last packs, and the detach.
      terminationGracePeriodSeconds: 90
      containers:
        - name: monitor
          image: REGISTRY/perf-jvm
          command: [perf-jvm, monitor]
          args:
            - --dir=/var/lib/perf-jvm
            - --label=host.name=$(NODE_NAME)
            - --label=k8s.node.name=$(NODE_NAME)
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            # Without this variable, the packs only stay on the node.
            - name: OTEL_EXPORTER_OTLP_ENDPOINT
              value: http://COLLECTOR:4318
            - name: OTEL_EXPORTER_OTLP_HEADERS
              valueFrom:
                secretKeyRef:
                  name: perf-jvm
                  key: headers
                  optional: true
          securityContext:
            runAsUser: 0
            runAsNonRoot: false
            # Add SYS_ADMIN where the node's kernel.perf_event_paranoid is above 2, as on Debian and Ubuntu.
            capabilities:
              add: [SYS_PTRACE, PERFMON, SYSLOG, IPC_LOCK]
            # The runtime's own profile lets it reach only processes with the same one. Needs Kubernetes 1.30.
            appArmorProfile:
              type: Unconfined
          resources:
            requests:
              cpu: 50m
              memory: 256Mi
          volumeMounts:
            - name: packs
              mountPath: /var/lib/perf-jvm
      volumes:
        - name: packs
          hostPath:
            path: /var/lib/perf-jvm
            type: DirectoryOrCreate
