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
        - "{sam,amplify} delete"
        - "!* {--help,--dry-run,--preview-only}"
    ask: This can destroy infrastructure. Run the tool's plan or preview, and show the user what would go.

  - id: cloud/delete-resource
    match:
      command:
        - aws * {delete-*,batch-delete-*,terminate-*,purge-*,deregister-*,schedule-key-deletion,close-account}
        - "{gcloud,az,doctl,hcloud,oci,scw,linode-cli,openstack,ibmcloud,vultr-cli} * delete*"
        - "{gcloud * destroy,az * purge,doctl * rm,oci * terminate,eksctl delete}"
        - "!aws s3 {ls,cp,sync} * *"
        - "!aws * * help"
        - "!* {--help,--dry-run}"
    ask: This deletes a cloud resource. List or describe it first, and tell the user what would go.

  - id: cloud/storage
    match:
      command:
        - aws s3 {rm,rb,sync --delete}
        - "{gsutil,gcloud storage,s3cmd,mc,s5cmd} {rm,rb}"
        - "{gsutil rsync -d,s3cmd del,azcopy remove,azcopy rm}"
        - rclone {delete,deletefile,purge,sync,cleanup}
        - "!aws s3 {ls,cp} * *"
        - "!aws s3 * help"
        - "!{aws,gsutil,rclone} * * --dry-run"
        - "!* {--help,--dry-run}"
    ask: This deletes stored objects. Do a dry run or list them first, and tell the user what would go.

  - id: cloud/backups
    match:
      command:
        - restic {forget,prune,key remove}
        - borg {delete,prune}
        - "{velero,kopia} * delete"
        - "!* {--help,--dry-run}"
    ask: This deletes backups. Do a dry run, and show the user which would go.

  - id: cloud/queues
    match:
      command:
        - kafka-* --delete
        - kafka-consumer-groups* --reset-offsets --execute
        - kafka-delete-records*
        - rabbitmqctl {delete_*,purge_queue,reset,force_reset}
        - rabbitmqadmin {delete,purge}
        - nats * {rm,del,delete,purge}
        - "{rpk * delete,celery purge}"
        - "!* {--help,--dry-run}"
    ask: This deletes a queue or its messages. Look at what it holds first, and tell the user.

  - id: cloud/secret-stores
    match:
      command:
        - vault {delete,kv delete,kv destroy,kv metadata delete,secrets disable,auth disable,policy delete,* revoke}
        - "{op,doppler,infisical,consul} * delete"
        - "!* {--help,--dry-run}"
    ask: This deletes or revokes secrets that running systems may need. Ask the user to do it.

  - id: cloud/hosted-services
    match:
      command:
        - gh {repo,release,secret,variable,issue,run,gist,ssh-key} delete
        - gh {repo archive,repo edit --visibility,api -X DELETE}
        - heroku {destroy,*:destroy,pg:reset}
        - "{fly,flyctl} {destroy,* destroy}"
        - vercel {rm,remove,* rm,* remove}
        - "{netlify,firebase} *:delete"
        - firebase {database:remove,hosting:disable}
        - "{wrangler,railway} {delete,* delete}"
        - "{supabase,pscale,neonctl,atlas,stripe,circleci} * delete"
        - "{railway down,turso * destroy,jenkins-cli delete-*,cli53 delete,cli53 rrpurge}"
        - "!* {--help,--dry-run}"
    ask: This deletes or exposes something in a hosted service. Tell the user what it is, and let them decide.

  - id: cloud/http-delete
    match:
      command: ["curl -X {DELETE,delete}", http DELETE]
      host: ["!localhost", "!*.localhost", "!127.0.0.1", "!0.0.0.0", "!::1"]
    ask: This deletes something through a remote API. Fetch it first, and tell the user what would go.

  - id: cloud/search-index
    match: { command: ["curl -X DELETE *:{9200,7700}*", curl *_delete_by_query*] }
    ask: This deletes a search index or its documents. Count what matches first, and tell the user.

examples:
  ask:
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
    - curl -X DELETE https://api.example.com/zones/1
    - curl -XDELETE localhost:9200/orders
  allow:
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
    - curl -X DELETE localhost:3000/todos/1
