"""A one-node Slurm and an sshd, on loopback, with all their files in one scratch folder."""

import getpass
import os
import socket
import subprocess
import time
from contextlib import ExitStack

PATH = os.environ["PATH"] + ":/usr/sbin"
USER = getpass.getuser()


def wait_for(condition, what):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(0.05)
    return found


def free_ports(count):
    with ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                     for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def start(case, folder, env, *words):
    with open(folder / f"{os.path.basename(words[0])}.log", "w") as log:
        daemon = subprocess.Popen(words, env=env, cwd=folder, stdin=subprocess.DEVNULL, stdout=log,
                                  stderr=log)
    case.addClassCleanup(daemon.wait)
    case.addClassCleanup(daemon.terminate)


def output(env, *words):
    return subprocess.run(words, env=env, stdin=subprocess.DEVNULL, capture_output=True,
                          text=True).stdout.strip()


def start_slurm(case, folder):
    """Returns the environment in which Slurm's commands reach it."""
    env = {name: value for name, value in os.environ.items()
           if not name.startswith(("SLURM_", "SBATCH_", "SQUEUE_", "SCANCEL_"))}
    env.update(PATH=PATH, SLURM_CONF=str(folder / "slurm.conf"))
    controller_port, node_port = free_ports(2)
    host = socket.gethostname().split(".")[0]
    # NoInAddrAny binds to the address of the host's name, which has to be loopback.
    if not socket.gethostbyname(socket.gethostname()).startswith("127."):
        case.skipTest(case, "this host's name is not a loopback address")
    address = socket.gethostbyname(socket.gethostname())
    (folder / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={USER}
SlurmdUser={USER}
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=2
PartitionName=all Nodes=node Default=YES
""")
    subprocess.run(["mungekey", "--create", f"--keyfile={folder}/munge.key"], env=env, check=True)
    start(case, folder, env, "munged", "--foreground",
          *(f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")),
          f"--socket={folder}/munge.socket")
    wait_for((folder / "munge.socket").exists, "munged")
    start(case, folder, env, "slurmctld", "-D")
    start(case, folder, env, "slurmd", "-D", "-N", "node")
    wait_for(lambda: output(env, "sinfo", "--noheader", "--format=%t") == "idle", "Slurm's node")
    case.addClassCleanup(wait_for, lambda: not output(env, "squeue", "--noheader"), "jobs to end")
    case.addClassCleanup(output, env, "scancel", "--partition=all")
    return env


def start_sshd(case, folder):
    """Returns the ssh command that reaches it, as the host `node`."""
    env = {**os.environ, "PATH": PATH}
    [port] = free_ports(1)
    for key in ("host", "user"):
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key],
                       check=True)
    (folder / "known_hosts").write_text("node " + (folder / "host.pub").read_text())
    (folder / "home").mkdir()
    (folder / "sshd_config").write_text(f"""
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host
AuthorizedKeysFile {folder}/user.pub
AuthenticationMethods publickey
PidFile none
# The scratch folder lies under one that anybody can write to.
StrictModes no
SetEnv HOME={folder}/home
""")
    (folder / "ssh_config").write_text(f"""
HostName 127.0.0.1
Port {port}
HostKeyAlias node
IdentityFile {folder}/user
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile {folder}/known_hosts
BatchMode yes
""")
    # As root, sshd needs this empty folder, which its service would have made.
    if os.geteuid() == 0 and not os.path.isdir("/run/sshd"):
        os.mkdir("/run/sshd", 0o755)
        case.addClassCleanup(os.rmdir, "/run/sshd")
    start(case, folder, env, "/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd_config")
    ssh = ["ssh", "-F", str(folder / "ssh_config")]
    wait_for(lambda: output(env, *ssh, "node", "echo", "up") == "up", "sshd")
    return " ".join(ssh)
