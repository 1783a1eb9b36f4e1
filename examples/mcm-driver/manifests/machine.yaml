apiVersion: v1
kind: Secret
metadata:
  name: simulator
stringData:
  endpoint: http://127.0.0.1:8080
  token: dummy
  userData: "#cloud-config"
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: MachineClass
metadata:
  name: workers
provider: simulator
providerSpec:
  cloud: azure # or aws, gcp or openstack
  cluster: shoot--dev--demo
secretRef:
  name: simulator
  namespace: default
---
apiVersion: machine.sapcloud.io/v1alpha1
kind: Machine
metadata:
  name: worker-a
spec:
  class:
    kind: MachineClass
    name: workers
