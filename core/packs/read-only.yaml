# Approves commands that only inspect, so that the agent does not prompt for them.
#
# The reader itself keeps a line from approval if it redirects to a file, names an output file, runs inline code or
# holds a value that cannot be told. The exemptions here are the other ways in which these programs write or run.
hooks:
  - id: read-only/files
    match:
      command:
        - "{cd,pwd,ls,tree,stat,file,du,df,wc,cat,head,tail,nl,tac,rev,cut,tr,sort,paste,join,comm,column,fold}"
        - "{diff *.* *.* *,cmp,od,hexdump,strings,md5sum,sha1sum,sha256sum,sha512sum,shasum,cksum,basename,dirname,realpath,readlink}"
        - "{grep,egrep,fgrep,rg,find,fd,sed,awk,jq,uniq,echo,printf,test,true,false,seq,sleep,which,type,whereis}"
        - "{whoami,id,groups,uname,uptime,nproc,free,lscpu,lsblk,pgrep,ps aux,ps -ef,command -v}"
        - "{[,lsof,netstat,ss,vmstat,arch,locale,getconf,sw_vers,lsb_release,expr,fmt,expand,b2sum}"
        - "{get-childitem,get-content,get-location,test-path,resolve-path,select-string,get-process,get-date}"
        - "!{ss -K,ss --kill,ss -D,ss --diag,lsof -D,get-childitem *:*,get-content *:*}"
        - "!{sed,awk} {-i,-f}"
        - "!awk {-E,-l,-o,-p,-d,-D,-e,-W,--exec,--load,--source,--profile,--pretty-print,--dump-variables,--debug}"
        - "!{uniq * * *,sort --compress-program,file -C,file --compile,tree -R,ps * * *,ps *e*,test -v,[ -v}"
        - "!rg {--pre,--hostname-bin}"
        - "!jq {*env*,*ENV*,-f,*import*,*include*}"
        # These reach files that the line does not name, such as `.env`.
        - "!{grep -r,grep -d,grep --directories,grep --dereference-recursive,diff -r,diff --recursive,diff .,diff ..}"
        - "!rg {--hidden,-u,--unrestricted,--no-ignore,-g .*,-g '*'}"
      when: &no-secrets >-
        !paths.exists(path, path.matches('(?i)/\\.(env|dev\\.vars|ssh|aws|azure|kube|docker|gnupg|config|cargo/cred|gem/|terraform\\.d|claude|codex|gemini|netrc|npmrc|pypirc|pgpass|my\\.cnf|git-cred|git/config|vault|password|\\w*history)|^/(proc|dev/(mem|tcp|udp)|etc/g?shadow)|/id_(rsa|dsa|ecdsa|ed25519)|\\.(pem|key|p12|pfx|tfstate|tfvars|env)$|/(credentials|secrets?)(\\.(json|ya?ml|toml|txt))?(/|$)'))
        && !commands.exists(line, line.matches('^(rg .* -\\w*\\.|sort .*--co|grep .*--(der|dir))|^rg -\\w*\\.'))
    approve: true

  - id: read-only/git
    match:
      command:
        - git {status,log,show,diff,blame,shortlog,describe,grep,ls-files,ls-tree,cat-file,rev-parse,rev-list}
        - git {merge-base,for-each-ref,show-ref,name-rev,check-ignore,count-objects,stash list,stash show,worktree list}
        - git {branch --list,branch --show-current,tag --list,reflog show}
        - git {remote get-url,submodule status,cherry,range-diff,diff-tree,show-branch,check-attr,whatchanged}
        - "!git {grep -O,grep --no-index,grep --untracked,diff --no-index,--ext-diff,--textconv,--filters,--output,--help}"
        - "!git --git-dir"
        - "!git branch {-d,-m,-M,-c,-C,-f,-u,--unset-upstream,--edit-description,--no-list}"
        - "!git tag {-d,-f}"
      when: *no-secrets
    approve: true

  # With an operand, these would create or change something.
  - id: read-only/bare
    match:
      command:
        - git {branch,tag,remote,reflog}
        - "{date,hostname}"
        - "{node,python3,python,npm,cargo,rustc,git,docker,pip,uv,gcc,clang,make,gh,aws,psql} --version"
        - "{node -v,npm -v,rustc -V,go version,terraform version}"
        - "!{node,python3,cargo,rustc,gcc,clang,make,go version,npm -v} * *"
        - "!{python3 -m,node -r}"
        - "!{git branch,git tag,git remote,git reflog,hostname} * *"
        - "!git branch {-d,-m,-M,-c,-C,-f,-u,--unset-upstream,--edit-description}"
        - "!{date -s,date --set,date --se,date --s,date -f,date 0*,date 1*,hostname -F,hostname --file,hostname -b,git --help}"
      when: *no-secrets
    approve: true

  - id: read-only/tools
    match:
      command:
        - gh {pr,issue,run,release,repo,workflow} {list,view}
        - gh pr {diff,checks,status}
        - docker {ps,images,version,info,stats,volume ls,network ls,image ls,container ls,compose ps,port,system df,context ls}
        - kubectl {version,api-resources,explain,top,cluster-info,config current-context,config get-contexts}
        - kubectl get {pods,pod,po,deployments,deploy,services,svc,nodes,namespaces,ns,events,ingress,jobs,pvc,all}
        - helm {list,status,history,version}
        - aws {s3 ls,sts get-caller-identity,s3api list-*,iam list-*,ecs list-*,eks list-*,dynamodb list-*,route53 list-*}
        - aws {ec2,rds,eks,elbv2,autoscaling,cloudwatch,logs,dynamodb} describe-*
        - gcloud {projects,compute instances,container clusters,sql instances,run services} list
        - az {account,group,vm,aks,resource} list
        - npm {ls,view,outdated,why}
        - "{pip,uv pip} {list,show,freeze}"
        - "{brew list,terraform state list,terraform workspace list}"
        - systemctl {status,is-active,is-enabled,list-units}
        - "!{gh --web,gh -w,helm --debug,aws --debug,kubectl cluster-info dump,kubectl get *secret*,pip --python,pip --log,uv --python}"
        - "!kubectl {-o yaml,-o json*,-o *template*,-o custom*,--template,--raw,-f,-k,-v,--v,--kubeconfig,--server,--profile}"
        - "!{aws --endpoint-url,aws * *-attribute,aws * *launch-*,aws * *vpn-*,helm status -o,helm status --output}"
        - "!{helm --kubeconfig,helm --kube-apiserver,docker --config,gcloud --log-http,npm --registry,systemctl -H,systemctl --host}"
      when: *no-secrets
    approve: true

examples:
  approved:
    - lsof -i :3000
    - git remote get-url origin
    - go version
    - git log --oneline -5 | head -3
    - git status && git diff --stat
    - git branch -a
    - git diff $(git merge-base HEAD main)
    - awk '$3 > 5 || /a|b/ {print $1}' README.md
    - cd src && rg -n TODO 2>/dev/null | wc -l
    - awk '{print $1}' README.md
    - sed -n 1,20p README.md
    - find . -name '*.rs' | sort | uniq -c
    - jq .name package.json
    - date +%F
    - node --version
    - diff a.txt b.txt
    - aws --profile p ec2 describe-vpcs
    - kubectl -n shop get pods -o wide
    - gh pr view 12
    - docker ps -a
  unapproved:
    - ss -K dst example.com
    - go version -m ./app
    - '[ -v x ]'
    - git branch -M main
    - git branch topic
    - git tag v1
    - git remote add fork https://example.com/a.git
    - git remote -v update
    - git reflog expire --all
    - git -c core.pager=sh log
    - git diff --output=a.patch
    - git show HEAD:.env
    - sort -o README.md README.md
    - uniq a b
    - sed -i s/a/b/ README.md
    - sed 'w out' README.md
    - awk 'BEGIN{system("id")}'
    - awk '{print > "out"}' README.md
    - awk 'BEGIN{print ENVIRON["TOKEN"]}'
    - find . -delete
    - find . -exec cat {} +
    - find . -fprint out
    - fd -x rm
    - rg --pre ./run x
    - rg -. KEY
    - grep -r KEY .
    - jq -n env
    - diff . /tmp -N
    - test -v 'a[$(id)]'
    - aws lambda list-functions
    - python3 run.py --version
    - git config --get user.name --replace-all x
    - npm install --version
    - cat .env
    - cat < .env
    - cat ~/.aws/credentials
    - cat /proc/self/environ
    - echo $TOKEN
    - date -s 2020-01-01
    - kubectl get secret -o yaml
    - kubectl get pods,secrets
    - aws secretsmanager get-secret-value --secret-id a
    - ls > files.txt
    - ./ls
    - ls; rm a
