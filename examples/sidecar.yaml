# A Java service with a profiler beside it, which pushes to Pyroscope and keeps the last hour:
#
#   kubectl exec shop -c jitstack -- jitstack report /recordings/shop
#
# The profiler's image is your own, with jitstack, libcurl and pgrep. It runs as the service's user and needs no capability.
# Where the node denies perf events, it samples by timer.
apiVersion: v1
kind: Pod
metadata:
  name: shop
spec:
  shareProcessNamespace: true
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 1000
  containers:
    - name: shop
      image: registry.example/shop
    - name: jitstack
      image: registry.example/jitstack
      # The recorder ends with the service. This container is then restarted, and finds the service's next process.
      command:
        - sh
        - -c
        - |
          until pid=$(pgrep --oldest --exact "$PROGRAM"); do sleep 1; done
          rm -rf "$FOLDER.1"
          exec jitstack record -e wall --last 1h -o "$FOLDER" -p "$pid" --children --push "$SERVER" --label pod="$POD"
      env:
        - {name: PROGRAM, value: java}
        - {name: FOLDER, value: /recordings/shop}
        - {name: SERVER, value: "pyroscope+http://pyroscope.monitoring:4040"}
        - {name: OTEL_SERVICE_NAME, value: shop}
        - name: POD
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
      volumeMounts:
        - {name: recordings, mountPath: /recordings}
  volumes:
    - name: recordings
      emptyDir: {}
