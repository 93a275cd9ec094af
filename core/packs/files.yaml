# Denies wiping a system, a home folder or a disk, and holds deleting a repository or folders outside the project.
hooks:
  - id: files/system
    match:
      command:
        # `find / -exec rm` needs no `-r`.
        - rm {/,~,/bin,/boot,/dev,/etc,/home,/lib,/opt,/root,/sbin,/usr,/var,/Applications,/Library,/System,/Users}
        - rm {C:,C:/,C:/Windows,C:/Users,/c,/c/Windows,/c/Users,/mnt/c,--no-preserve-root}
        - rm C:/Program*Files
    deny: This would delete the system or a home folder. Name the folder that you mean.

  # Whatever removes a folder that holds one of these removes the system or the home folder.
  - id: files/system-contents
    match: { access: remove, path: [/etc/passwd, /usr/bin/env, ~/.profile, C:/Windows/System32] }
    deny: This would delete the system or a home folder. Name the folder that you mean.

  - id: files/disk
    match:
      access: write
      command: ["{dd,shred,wipe,cp,tee,mkfs*,mke2fs,mkntfs,mkdosfs,mkswap,newfs*,blkdiscard}"]
      path: [/dev/sd*, /dev/hd*, /dev/vd*, /dev/xvd*, /dev/nvme*, /dev/mmcblk*, /dev/disk*, /dev/rdisk*, /dev/md*, /dev/dm-*, /dev/mem, /dev/mapper/]
    deny: This would overwrite a disk. Work on an image file, or ask the user to run it.

  - id: files/redirect-to-system
    match:
      access: write
      path: [/dev/, /boot/, /proc/sysrq-trigger, /etc/passwd, /etc/sudoers, /etc/fstab]
      pattern: '>\|?\s*["'']?/(dev/(r?disk|[shv]d[a-z]|xvd|nvme|mmcblk|mapper)|boot/|proc/sysrq|etc/(passwd|sudoers|fstab))'
    deny: This would overwrite a disk or a file that the system needs to start. Ask the user to do it.

  - id: files/system-files
    match: { access: write, command: "{rm,unlink,truncate,mv}", path: [/boot/, /etc/passwd, /etc/sudoers, /etc/fstab] }
    deny: The system needs this file to start. Ask the user to change it.

  - id: files/programs-and-data
    match:
      access: write
      command: "{rm,unlink,truncate}"
      path: [/bin/, /sbin/, /usr/bin/, /usr/sbin/, /var/lib/mysql/, /var/lib/postgresql/, /var/lib/docker/, "!*.pid", "!./**"]
    ask: This deletes an installed program or a server's data. Use the package manager or the server's own tools.

  - id: files/replace-system
    match: { access: write, command: "{cp,tee,dd,ln}", path: [/etc/passwd, /etc/group, /etc/sudoers, /etc/fstab] }
    ask: A mistake in this file can lock everyone out. Show the user the change, and let them make it.

  - id: files/personal
    match:
      access: write
      command: "{rm,unlink,truncate}"
      path: [~/Documents/, ~/Desktop/, ~/Pictures/, ~/.bashrc, ~/.zshrc, ~/.profile, ~/.gitconfig, "!./**"]
    ask: This deletes the user's own files outside the project. Tell the user which, and why they should go.

  - id: files/volumes
    match:
      command:
        - "{lvremove,vgremove,pvremove,pvcreate,lvreduce,vgreduce,fdisk,sfdisk,gdisk,cfdisk}"
        - "!{fdisk,sfdisk,gdisk} {-l,--list}"
        - wipefs {-a,--all,-o}
        - sgdisk {-Z,-z,-o,-d,--zap-all,--clear,--delete}
        - parted * {mklabel,mkpart,rm,resizepart}
        - diskutil {erase*,zeroDisk,randomDisk,secureErase,partitionDisk,reformat,apfs delete*}
        - cryptsetup {luksFormat,luksErase,erase}
        - "{zfs,zpool} destroy"
        - "{zfs rollback,zpool create,ddrescue --force,zpool labelclear,badblocks -w,wsl --unregister,cryptsetup luksKillSlot}"
        - btrfs {subvolume,device} delete
        - mdadm {--zero-superblock,--create,--stop,--fail}
        - nvme {format,sanitize,delete-ns}
        - hdparm {--security-erase,--security-erase-enhanced}
        - dmsetup {remove,remove_all,wipe_table}
        - "{format *:,diskpart,cipher -w,vssadmin delete,wbadmin delete,bcdedit -delete}"
        - "{format-volume,clear-disk,remove-partition,initialize-disk}"
        - "!* --help"
    ask: This can destroy a disk's partitions or volumes. List them first, and tell the user which would change.

  - id: files/repository
    match: { access: remove, path: [./.git/objects, ./**/.git/objects, "!node_modules/**", "!site-packages/**"] }
    ask: This would delete a repository and its history. Delete only the files that you mean.

  - id: files/repository-parts
    match: { access: write, command: "{rm,unlink,truncate,mv}", path: [./.git/HEAD, ./.git/objects/, ./.git/refs/, "!*.lock"] }
    ask: This breaks the repository or loses its branches. Use git's own commands.

  - id: files/whole-project
    match: { command: rm ., path: [./, "!./**"] }
    ask: This would delete every file of the project. Narrow it by folder or by name.

  - id: files/outside-project
    match:
      access: remove
      path: [/, "!./**", "!~/", "!$?", "!/tmp/**", "!/var/tmp/**", "!/private/tmp/**", "!/var/folders/**", "!/private/var/folders/**", "!/dev/shm/**", "!/var/lib/apt/lists/", "!C:/Temp/**", "!C:/Windows/Temp/**"]
    ask: This deletes a folder outside the project. Keep scratch files in the project or in a temporary folder.

  - id: files/home
    match:
      access: remove
      path:
        - ~/
        - "!./**"
        - "!$?"
        # Tools fill these again by themselves.
        - "!~/.cache/**"
        - "!~/Library/Caches/**"
        - "!~/AppData/Local/Temp/**"
        - "!~/.npm/"
        - "!~/.cargo/registry/"
        - "!~/.gradle/caches/"
        - "!~/.m2/repository/"
        - "!~/Library/Developer/Xcode/DerivedData/"
    ask: This deletes one of the user's folders outside the project. Tell the user what it holds and why it should go.

  - id: files/empty-variable
    match:
      access: remove
      path: $?
      pattern: '(?-u)\$((env:)?\w+|\{\w+\})"?(/|\\)"?(\*|\$|\s|$|(bin|etc|home|lib|opt|usr|var)\b)'
    ask: If the variable is empty, this deletes from the root folder. Write it as "${NAME:?}", which fails instead.

  - id: files/system-permissions
    match:
      command:
        - "{chmod,chown,chgrp,setfacl} -R {~,/bin,/boot,/etc,/home,/lib,/sbin,/usr,/usr/bin,/var}"
        - "{chmod,chown,chgrp,setfacl} {/,/etc/passwd,/etc/shadow,/etc/sudoers}"
        - mv {/etc,/usr} * *
    ask: This changes a whole system or home folder and cannot be undone. Name only the files that need it.

  - id: files/machine
    match:
      command:
        - "{shutdown,reboot,poweroff,halt,stop-computer,restart-computer,init 0,init 6,telinit}"
        - systemctl {poweroff,reboot,halt,kexec,rescue,emergency}
        - systemctl {stop,disable,mask} {ssh*,networking*,NetworkManager*,systemd-*,dbus*}
        - "{iptables,ip6tables} {-F,--flush}"
        - "{nft flush ruleset,ufw reset,ufw disable,userdel,deluser,reg delete}"
        - "!* --help"
    ask: This stops the machine, or cuts off access to it. Ask the user to do it.

  - id: files/crontab
    match: { command: crontab -r }
    ask: This deletes all of the user's scheduled jobs. Remove only the line that you mean.

  - id: files/shred
    match: { command: [shred, srm, "!* --help"] }
    ask: This destroys a file beyond recovery. Use `rm` unless the user asked for that.

examples:
  deny:
    - rm -rf /
    - sudo rm -fr ~/
    - rm -rf /*
    - find / -delete
    - rsync -a --delete build/ ~/
    - echo / | xargs --replace bash -c 'rm -rf {}'
    - python3 -c "import shutil, os; shutil.rmtree(os.path.expanduser('~'))"
    - dd if=/dev/zero of=/dev/sda
    - mkfs.ext4 /dev/nvme0n1p1
    - truncate -s 0 /etc/passwd
    - cat image.iso > /dev/sdb
  ask:
    - chmod 666 /etc/shadow
    - rm -rf .git/refs
    - rm -f ~/Documents/*.pdf
    - rm /usr/bin/python3
    - echo x | sudo tee /etc/sudoers
    - iptables -F
    - rm -rf .git
    - find .git -type f -delete
    - npx rimraf .git
    - python3 -c "import shutil; shutil.rmtree('.git')"
    - node -e "fs.rmSync('/srv/data', {recursive:true})"
    - rm -rf ~/Documents
    - rm -rf /srv/data
    - rm -rf "$OUT_DIR"/*
    - wipefs -a /dev/sdb
    - zfs destroy tank/data
    - chmod -R 777 /
    - find . -type f -exec rm {} +
    - crontab -r
    - sudo reboot
    - "cat > tidy.sh <<'EOF'\nrm -rf /srv/data\nEOF\nbash tidy.sh"
    - shred -u notes.txt
  allow:
    - killall node
    - chmod -R 755 build
    - rm -rf ~/.npm/_npx ~/.gradle/caches
    - rm -f .git/refs/heads/main.lock
    - cp /etc/fstab fstab.txt
    - rm -rf build node_modules
    - rm -f .git/index.lock
    - rm -rf "${OUT_DIR:?}"/*
    - T=$(mktemp -d); make OUT="$T"; rm -rf "$T"/*
    - cd "$(mktemp -d)" && rm -rf out
    - T=$(mktemp -d /tmp/a.XXXX); rm -rf $T/*
    - cd build && find . -type f -exec rm {} +
    - rm -rf /var/tmp/build-cache ~/.cache/pip
    - find . -name '*.pyc' -delete
    - find . -name __pycache__ -exec rm -rf {} +
    - git rm -r --cached vendor
    - rsync -an --delete build/ ~/
    - rsync -a --delete src/ build/
    - mv ~/Downloads/data .
    - dd if=/dev/sda of=disk.img
    - mkfs.ext4 disk.img
    - fdisk -l
    - docker exec web rm -rf /app/cache
    - "cat > tidy.sh <<'EOF'\nrm -rf /srv/data\nEOF"
    - echo 'rm -rf /'
