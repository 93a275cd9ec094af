# Holds commands that destroy cloud resources, infrastructure, backups or data in hosted services.
hooks:
  - id: cloud/infrastructure
    match:
      command:
        - "{terraform,terragrunt} {destroy,apply -auto-approve,state rm,state push,workspace delete,force-unlock}"
        - terragrunt {run-all,run} destroy
        - pulumi {destroy,down,stack rm,state delete}
        - "{cdk,cdktf,vagrant} destroy"
        - "{serverless,sls,sst} remove"
        - "{sam,amplify,copilot app,copilot env,copilot svc} delete"
        - "{terraform taint,pulumi up --yes,azd down,eb terminate,waypoint destroy,juju destroy-*,juju remove-*}"
        - "{aws-nuke,cloud-nuke,helmfile destroy,helmfile delete,terramate destroy,kitchen destroy,nixops destroy}"
        - "!* {--help,--dry-run,--preview-only}"
    ask: This can destroy infrastructure. Run the tool's plan or preview, and show the user what would go.

  - id: cloud/delete-resource
    match:
      command:
        - aws * {delete-*,batch-delete-*,terminate-*,purge-*,deregister-*,schedule-key-deletion,close-account}
        - aws * {admin-delete-*,release-address,disable-key,stop-logging,remove-account-*,leave-organization}
        - aws * {stop-instances,stop-db-*,detach-*,revoke-*,remove-*,disassociate-*}
        - aws route53 change-resource-record-sets --change-batch *DELETE*
        - "{gcloud,az,doctl,hcloud,oci,scw,linode-cli,openstack,ibmcloud,vultr-cli,civo,exo,yc,upctl} * {delete,destroy,purge,terminate}"
        - "{az,oci,ibmcloud,linode-cli} * {delete-*,*-delete}"
        - "{aliyun,tccli} * {Delete*,Release*,Terminate*}"
        - "{doctl,ibmcloud,linode-cli,civo,az} * {rm,remove}"
        - "{remove-az*,remove-ec2*,remove-s3*,remove-rds*}"
        - "{eksctl delete,gcloud * delete-*s,gcloud * remove-iam-policy-binding,gcloud services disable,gcloud dns * remove}"
        - "{virsh undefine,virsh destroy,virsh *-delete,qm destroy,pct destroy,govc *.destroy,govc *.rm,vboxmanage unregistervm}"
        - "{lxc,incus,multipass,limactl} {delete,purge}"
        - "!aws s3 {ls,cp,sync} * *"
        - "!aws * * help"
        - "!* {--help,--dry-run}"
    ask: This deletes a cloud resource. List or describe it first, and tell the user what would go.

  - id: cloud/storage
    match:
      command:
        - aws s3 {rm,rb,sync --delete}
        - "{gsutil,gcloud storage,s3cmd,mc,s5cmd} {rm,rb}"
        - "{gsutil rsync -d,s3cmd del,azcopy remove,azcopy rm,azcopy sync --delete-destination,mc mirror --remove}"
        - "{gcloud storage rsync --delete-unmatched-destination-objects,mc admin * remove,mc admin * rm}"
        - "{b2 rm,b2 delete-*,b2 * delete,ceph osd * delete,ceph osd * rm,rados rmpool,rbd rm,hdfs dfs -rm}"
        - rclone {delete,deletefile,purge,sync,cleanup}
        - "{aws s3 mv --recursive,hadoop fs -rm,hdfs namenode -format,ceph fs rm,swift delete,ossutil rm,dvc gc,dvc destroy}"
        - "!aws s3 {ls,cp} * *"
        - "!aws s3 * help"
        - "!{aws,gsutil,rclone} * * --dry-run"
        - "!* {--help,--dry-run}"
    ask: This deletes stored objects. Do a dry run or list them first, and tell the user what would go.

  - id: cloud/backups
    match:
      command:
        - restic {forget,prune,key remove}
        - borg {delete,prune,compact,recreate}
        - "{duplicity remove-*,pgbackrest stanza-delete,pgbackrest expire,barman delete,wal-g delete,tmutil delete}"
        - "{velero,kopia} * delete"
        - "!* {--help,--dry-run}"
    ask: This deletes backups. Do a dry run, and show the user which would go.

  - id: cloud/queues
    match:
      command:
        - kafka-* --delete
        - kafka-consumer-groups* --reset-offsets --execute
        - "{kafka-delete-records*,kafka-acls* --remove,kafka-configs* --delete-config}"
        - rabbitmqctl {delete_*,purge_queue,reset,force_reset,forget_cluster_node,clear_*}
        - rabbitmqadmin {delete,purge}
        - nats * {rm,del,delete,purge}
        - "{rpk * delete,celery purge,pulsar-admin * delete,confluent * delete,rq empty}"
        - "{postsuper -d,kafkactl delete,kaf * delete,pulsar-admin * clear-backlog,pulsar-admin * truncate,rpk * trim-prefix}"
        - "!* {--help,--dry-run}"
    ask: This deletes a queue or its messages. Look at what it holds first, and tell the user.

  - id: cloud/secret-stores
    match:
      command:
        - vault {delete,kv delete,kv destroy,kv metadata delete,secrets disable,auth disable,policy delete,* revoke}
        - "{op,doppler,infisical,consul,bws,bao} * delete"
        - "{vault operator seal,akeyless delete-*,certbot delete,certbot revoke,ldapdelete,kcadm.sh delete}"
        - "{bw delete,chamber delete,pass rm,gopass rm,security delete-*,gpg --delete-secret-keys}"
        - "!* {--help,--dry-run}"
    ask: This deletes or revokes secrets that running systems may need. Ask the user to do it.

  - id: cloud/hosted-services
    match:
      command:
        - glab * delete
        - gh {* delete,* delete-asset,* remove,repo archive,repo edit --visibility,workflow disable,api -X DELETE}
        - heroku {destroy,*:destroy,*:delete,*:remove,*:clear,pg:reset,config:unset}
        - "{fly,flyctl} {destroy,* destroy,* delete,* unset,* release,destroy-*}"
        - vercel {rm,remove,* rm,* remove}
        - "{netlify,firebase,twilio,eas,platform,terminus} {*:delete,*:remove,*:unset}"
        - firebase hosting:disable
        - "{wrangler,railway} {delete,* delete}"
        - "{railway down,turso * destroy,modal * delete,modal app stop,cf delete*,dokku *:destroy,kamal remove}"
        # Most tools of hosted services share this shape.
        - "{supabase,pscale,neon,neonctl,atlas,upstash,avn,render,koyeb,databricks,snow} {,* }{delete,destroy,purge,permanent-delete}"
        - "{stripe,auth0,twilio,algolia,fastly,flarectl,shopify,contentful,sanity,hf,wandb} {,* }{delete,destroy,remove}"
        - "{circleci,argo,tkn,temporal,airflow,ldcli,flagsmith,apigeecli,kong} {,* }{delete,destroy,purge,remove-*}"
        - "{sentry-cli,newrelic,dog,datadog-ci,pd,grafana-cli,splunk} {,* }{delete,destroy,purge,remove}"
        - "{sf,sfdx,huggingface-cli,mlflow,prefect,dagster,pinecone,tb,xata,ccloud,aiven,tiger,okta} {,* }{delete,wipe}"
        - "{grafanactl,mimirtool,cortextool,checkly,opsgenie,akamai,bunny,dnsimple,pdnsutil} {,* }{delete,delete-*,destroy}"
        - "{buildkite,bk,drone,woodpecker-cli,travis,codefresh,spin,tea,jf,jfrog,jira} {,* }{delete,del,rm}"
        - "{stripe * cancel,stripe * void_invoice,stripe refunds create,fastly purge --all,algolia * clear,temporal * terminate}"
        - java -jar *jenkins-cli* delete-*
        - "{rndc delzone,dnscontrol push,octodns-sync --doit,knife * delete,hasura metadata clear,curator_cli delete*}"
        - "{deck reset,deck gateway reset,splunk clean,gitlab-runner unregister,jenkins-cli delete-*,cli53 delete,cli53 rrpurge}"
        - "!* {--help,--dry-run}"
    ask: This deletes or exposes something in a hosted service. Tell the user what it is, and let them decide.

  - id: cloud/http-delete
    match:
      command: ["{curl -X,http} {DELETE,Delete,delete}", wget --method=DELETE]
      host: ["!localhost", "!*.localhost", "!127.0.0.1", "!0.0.0.0", "!::1"]
    ask: This deletes something through a remote API. Fetch it first, and tell the user what would go.

  - id: cloud/search-index
    match:
      command:
        - "{curl -X,http} DELETE *:{9200,7700,8108,6333,8983}*"
        - curl {*_delete_by_query*,*/delete_series*,*/purge_cache*,*/purge_all*,*/doDelete*,*/points/delete*,*:9200/*/_close}
        - curl -d '*<delete>*'
    ask: This deletes a search index, or what a service has stored. Count what matches first, and tell the user.

examples:
  ask:
    - aws iam detach-role-policy --role-name web
    - certbot revoke --cert-name shop
    - glab repo delete acme/shop
    - virsh undefine web
    - stripe subscriptions cancel sub_1
    - helmfile destroy
    - terraform destroy -auto-approve
    - tofu -chdir=prod apply -destroy
    - pulumi destroy --yes
    - npx cdk destroy
    - aws --profile p s3 rm s3://b --recursive
    - aws ec2 terminate-instances --instance-ids i-1
    - gcloud --project p compute instances delete web
    - az group delete -n shop
    - gsutil -m rm -r gs://b
    - rclone sync empty remote:b
    - restic -r /backups forget --keep-last 1
    - kafka-topics.sh --bootstrap-server b:9092 --delete --topic orders
    - vault kv destroy -versions=1 secret/app
    - gh repo delete acme/shop --yes
    - heroku apps:destroy shop
    - fastly service delete --service-id 1
    - temporal --namespace shop workflow delete -w 7
    - sentry-cli releases delete 1.0
    - curl -X DELETE https://api.example.com/zones/1
    - curl -XDELETE localhost:9200/orders
  allow:
    - aws lambda invoke --function-name delete-user out.json
    - gcloud functions deploy delete-user
    - curl -X DELETE localhost:8001/todos/1
    - terraform plan -destroy
    - terraform destroy -help
    - aws s3 ls rm
    - aws logs filter-log-events --filter-pattern delete
    - aws s3 cp delete-me.txt s3://b/
    - aws --profile p s3 rm s3://b --recursive --dryrun
    - aws ec2 terminate-instances --dry-run --instance-ids i-1
    - aws ec2 delete-vpc help
    - gcloud compute instances delete --help
    - gcloud compute instances list
    - rclone sync -n a remote:b
    - gh issue create --title delete
    - fastly service list
    - curl -X DELETE localhost:3000/todos/1
