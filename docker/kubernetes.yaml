# Needs the image mien-server, and the secrets mien-tls (of type tls) and mien-tokens (key "tokens").
apiVersion: v1
kind: Service
metadata:
  name: mien
spec:
  # Headless: clients dial dns:///mien:50051 and take turns over the pods.
  clusterIP: None
  selector: { app: mien }
  ports:
    - { name: grpc, port: 50051 }
    - { name: metrics, port: 9464 }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: mien
spec:
  selector:
    matchLabels: { app: mien }
  template:
    metadata:
      labels: { app: mien }
    spec:
      terminationGracePeriodSeconds: 15
      automountServiceAccountToken: false
      enableServiceLinks: false
      containers:
        - name: server
          image: mien-server:0.2.0
          env:
            - { name: MIEN_TLS_CERT, value: /tls/tls.crt }
            - { name: MIEN_TLS_KEY, value: /tls/tls.key }
            - { name: MIEN_TOKEN_FILE, value: /tokens/tokens }
            # Refuse before overload, so that clients move on to another pod.
            - { name: MIEN_MAX_STREAMS, value: "40" }
            - { name: MIEN_MAX_TOTAL_PIXELS, value: "140000000" }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /livez, port: metrics }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
          resources:
            requests: { cpu: "2", memory: 1Gi }
            limits: { cpu: "2", memory: 4Gi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts:
            - { name: tls, mountPath: /tls, readOnly: true }
            - { name: tokens, mountPath: /tokens, readOnly: true }
      volumes:
        - { name: tls, secret: { secretName: mien-tls } }
        - { name: tokens, secret: { secretName: mien-tokens } }
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: mien
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: mien }
  minReplicas: 2
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 50 }
