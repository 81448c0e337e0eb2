# Needs the image mien-server, and the secrets mien-tls (of type tls) and mien-tokens (key "tokens").
apiVersion: v1
kind: Service
metadata:
  name: mien
spec:
  # Headless: clients dial dns:///mien:50051 and take turns over the pods.
  clusterIP: None
  # A full pod is not ready, but still takes single pictures and gives a new client its share.
  publishNotReadyAddresses: true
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
          # As `docker build -t mien-server` names it. Put a registry's name here for a real cluster.
          image: mien-server
          imagePullPolicy: IfNotPresent
          env:
            - { name: MIEN_TLS_CERT, value: /tls/tls.crt }
            - { name: MIEN_TLS_KEY, value: /tls/tls.key }
            - { name: MIEN_TOKEN_FILE, value: /tokens/tokens }
          ports:
            - { name: grpc, containerPort: 50051 }
            - { name: metrics, containerPort: 9464 }
          livenessProbe:
            httpGet: { path: /livez, port: metrics }
          readinessProbe:
            httpGet: { path: /readyz, port: metrics }
            periodSeconds: 2
          # The server takes its workers and its memory limit from these.
          resources:
            requests: { cpu: "2", memory: 2Gi }
            limits: { cpu: "2", memory: 2Gi }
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
