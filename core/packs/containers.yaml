# Holds commands that delete container volumes or cluster resources.
hooks:
  - id: containers/volumes
    match: { command: ["docker volume {rm,prune}", "docker compose {down,rm} --volumes", "!* {--help,--dry-run}"] }
    ask: This deletes volumes and the data in them. Stop or remove only the containers, which keeps the data.

  - id: containers/prune
    match: { command: ["docker {system prune,system reset,container prune,image prune --all}", "!* --help"] }
    ask: This also removes other projects' containers or images. Remove the ones that you made, by name.

  - id: containers/remove-all
    match: { command: "docker {rm,rmi}", pattern: 'rmi? [-a-z ]*\$\(docker (ps|images)( -[aq]+)+\)|docker (ps|images)( -[aq]+)+ *\| *xargs' }
    ask: This also removes other projects' containers or images. Remove the ones that you made, by name.

  - id: containers/cluster-resources
    match:
      command:
        - kubectl {delete,drain,replace --force,apply --prune,scale --replicas=0}
        - helm {uninstall,rollback}
        - "{argocd * delete,flux delete,flux uninstall,istioctl uninstall,nomad * -purge}"
        - "{kn * delete,kapp delete,skaffold delete,rancher * delete,nomad * delete,linkerd uninstall,cilium uninstall}"
        - "{etcdctl member remove,consul leave,consul force-leave}"
        - docker {stack rm,service rm,secret rm,config rm,node rm,swarm leave}
        - "!* {--help,--dry-run}"
    ask: This removes or stops what runs in a cluster. Do a dry run, and tell the user the context and what would go.

  - id: containers/cluster
    match: { command: ["{kind,minikube,kops,colima,rosa,clusterctl} delete", k3d cluster delete, "{kubeadm,talosctl,k0s,microk8s} reset", "!* --help"] }
    ask: This deletes a whole cluster. Stop it instead, or ask the user.

examples:
  ask:
    - docker ps -aq | xargs docker rm -f
    - skaffold delete
    - talosctl reset
    - docker volume prune -f
    - docker-compose down -v
    - docker rm -f $(docker ps -aq)
    - podman system prune -a
    - kubectl --context prod delete namespace shop
    - kubectl delete pod x --dry-run=none
    - kubectl scale deploy/web --replicas=0
    - helm -n shop uninstall web
    - kind delete cluster
  allow:
    - docker ps -q -f name=test | xargs docker rm -f
    - docker compose down
    - docker rm -f test-db
    - docker run --rm -v data:/data alpine ls
    - docker volume prune --help
    - kubectl delete pod x --dry-run=client
    - kubectl get pods
    - helm uninstall web --dry-run
