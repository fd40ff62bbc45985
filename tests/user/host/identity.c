#include "user/host/identity.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include "tests/support/support.h"
#include "user/base/memory.h"

#define HASH "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define UUID "6f1d2c3b-0a9e-4d7c-8b5a-112233445566"
#define SLICE_UID "6f1d2c3b_0a9e_4d7c_8b5a_112233445566"
#define DOCKER "/system.slice/docker-" HASH ".scope"
#define POD "/kubepods.slice/kubepods-pod" SLICE_UID ".slice"
#define USER "/user.slice/user-501.slice"
#define PODMAN_LISTS "var/lib/containers/storage/overlay-containers/"

/* Writes a file of the pretended host, with its folders. A "|" stands for a NUL. */
static void host_file(const char *name, const char *text)
{
	char *path = xstrdup(scratch_path(name));

	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0700);
	}

	FILE *file = fopen(path, "w");

	cr_assert(file);
	for (; *text; text++)
		fputc(*text == '|' ? '\0' : *text, file);
	cr_assert_eq(fclose(file), 0);
	free(path);
}

/* Laid out as libvirt's status files are. */
static void host_domain(const char *name, int id)
{
	char *file = xasprintf("run/libvirt/qemu/%s.xml", name);
	char *xml = xasprintf("<domstatus state='running' pid='90'>\n<vcpu id='0' pid='91'/>\n"
			      "<domain type='kvm' id='%d'>\n<name>escaped</name>\n"
			      "<uuid>" UUID "</uuid>\n</domain>\n</domstatus>\n",
			      id);

	host_file(file, xml);
	free(file);
	free(xml);
}

static struct identity of(const char *path)
{
	return identity_of_cgroup(scratch_path(""), path);
}

static struct identity of_process(const char *arguments)
{
	host_file("proc/90/cmdline", arguments);
	return identity_of_vm_process(scratch_path(""), 90);
}

/* expected is "NAME[ uuid=UUID][ in NAMESPACE][?]", with the "?" if it is provisional. */
static void expect(struct identity identity, const char *expected)
{
	char *text = xasprintf("%s%s%s%s%s%s", identity.name, identity.uuid ? " uuid=" : "",
			       identity.uuid ? identity.uuid : "", identity.namespace ? " in " : "",
			       identity.namespace ? identity.namespace : "",
			       identity.provisional ? "?" : "");

	cr_expect_str_eq(text, expected);
	free(text);
	identity_release(&identity);
}

/* Written by hand from each runtime's layout. A leaf is its tenant's path and the rest. */
static const struct {
	const char *tenant, *rest, *kind, *name;
} examples[] = {
	{ "/machine.slice/machine-qemu\\x2d31\\x2dci\\x2d4.scope", "/libvirt/vcpu7", "vm", "ci-4" },
	{ "/machine.slice/machine-qemu\\x2d31.scope", "/libvirt/emulator", "vm", "31" },
	{ "/machine/qemu-5-a-1.b.libvirt-qemu", "/emulator", "vm", "a-1.b" },
	{ "/machine/qemu-5.libvirt-qemu", "", "vm", "5" },
	{ "/machine.slice/machine-lxc\\x2d77\\x2dgit.scope", "", "container", "git" },
	{ "/machine/lxc-77-git.libvirt-lxc", "", "container", "git" },
	{ "/qemu.slice/204.scope", "", "vm", "204" },
	{ "/lxc/305", "/ns" DOCKER, "container", "305" },
	{ "/lxc.monitor/305", "", "other", "305 (monitor)" },
	{ "/lxc.payload.dns", USER, "container", "dns" },
	{ "/lxc.monitor.dns", "", "other", "dns (monitor)" },
	{ DOCKER, POD, "container", "0123456789ab" },
	{ "/docker/" HASH, "/init.scope", "container", "0123456789ab" },
	{ "/libpod_parent/libpod-" HASH, "", "container", "0123456789ab" },
	{ USER "/user@501.service/libpod-" HASH ".scope", "/container", "container",
	  "0123456789ab" },
	{ "/machine.slice/libpod-conmon-" HASH ".scope", "", "other", "0123456789ab (conmon)" },
	{ "/user-libpod_pod_" HASH ".slice", "/libpod-" HASH ".scope", "pod", "0123456789ab" },
	{ "/system.slice/blog.service", "/libpod-payload-" HASH, "container", "blog" },
	{ POD, "/docker-" HASH ".scope", "pod", "pod 6f1d2c3b" },
	{ "/system.slice/containerd.service/kubepods-burstable-pod" SLICE_UID ".slice",
	  ":cri-containerd:" HASH, "pod", "pod 6f1d2c3b" },
	{ "/kubepods-besteffort-pod" SLICE_UID ".slice", ":cri-containerd:" HASH "/init.scope",
	  "pod", "pod 6f1d2c3b" },
	{ POD, "/kata_" HASH, "vm", "pod 6f1d2c3b" },
	{ "/system.slice/k3s.service/kubepods/pod" UUID, "/" HASH, "pod", "pod 6f1d2c3b" },
	{ "/kubepods/burstable/pod" UUID, "/kata_" HASH, "vm", "pod 6f1d2c3b" },
	{ "/kata_overhead/" HASH, "", "vm", "0123456789ab (kata overhead)" },
	{ "/firecracker/fn-12", "", "vm", "fn-12" },
	{ "/system.slice/slurmstepd.scope/job_6", "/step_batch/slurm", "job", "job 6" },
	{ "/system.slice/n1_slurmstepd.scope/s5K1KKYAYG5D00", "/step_0", "job",
	  "job s5K1KKYAYG5D00" },
	{ "/machine.slice/systemd-nspawn@sid.service", "/supervisor", "container", "sid" },
	{ "/machine.slice/machine-a\\x2db\\x00\\x2f\\x.scope", "", "container",
	  "a-b\\x00\\x2f\\x" },
	{ USER, "/user@501.service/app.slice/pipewire.service", "user", "user 501" },
	{ "/system.slice/system-getty.slice/getty@tty1.service", "", "service", "getty@tty1" },
	{ "/system.slice/a.service.service", "/inner.service", "service", "a.service" },
	{ "/", "", "other", "host (root cgroup)" },
};

Test(identity, each_shape_has_its_level_kind_and_name)
{
	for (size_t i = 0; i < COUNT_OF(examples); i++) {
		char *path = xasprintf("%s%s", examples[i].tenant, examples[i].rest);
		struct identity identity = of(path);

		cr_expect_eq(tenant_path_length(path), strlen(examples[i].tenant), "%s", path);
		cr_expect_str_eq(identity.kind, examples[i].kind, "%s is a %s", path,
				 identity.kind);
		cr_expect_str_eq(identity.name, examples[i].name);
		identity_release(&identity);
		free(path);
	}
}

Test(identity, an_unknown_shape_keeps_its_path)
{
	const char *const paths[] = {
		"/batch/night", "/init.scope",       "/docker/buildx", "/kubepods/burstable",
		"/podcast",     "/mine/lxc/1",       "/lxc",           "/.service",
		"/a\\x2db",     "/a.service.d/leaf", "/\xff\033[2J",   "/slurmstepd.scope/system",
	};

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		cr_expect_eq(tenant_path_length(paths[i]), strlen(paths[i]), "%s", paths[i]);
		expect(of(paths[i]), paths[i]);
	}
}

Test(identity, a_damaged_path_has_a_name_and_is_summed_with_what_is_below_it)
{
	const char *root = scratch_path("");
	uint64_t seed = 1;

	for (int i = 0; i < 3000; i++) {
		const size_t a = draw(&seed, COUNT_OF(examples)),
			     b = draw(&seed, COUNT_OF(examples));
		char *path = xasprintf("%s%s%s", examples[a].tenant, examples[b].tenant,
				       examples[a].rest);

		path[1 + draw(&seed, strlen(path) - 1)] = (char)(1 + draw(&seed, 255));

		const size_t length = tenant_path_length(path);
		struct identity identity = identity_of_cgroup(root, path);

		cr_assert(length && length <= strlen(path) && *identity.name, "%s", path);
		cr_assert(strchr("/:", path[length]), "%s", path);

		char *below = xasprintf("%s/worker", path);
		const bool is_unknown = !strcmp(identity.name, path);

		cr_assert_eq(tenant_path_length(below), is_unknown ? strlen(below) : length, "%s",
			     path);
		identity_release(&identity);
		free(below);
		free(path);
	}
}

Test(identity, libvirt_gives_the_full_name_of_the_domain_with_that_id)
{
	host_domain("db1", 3);
	expect(of("/machine-qemu\\x2d4\\x2ddb1.scope/vcpu0"), "db1?");
	host_domain("db_1 <é>", 4);
	host_domain("db1-and-what-was-cut", 41);
	host_domain("数据库", 5);
	host_file("run/libvirt/qemu/db1x.xml", "<domain type='kvm' id='6'><uu");
	expect(of("/machine-qemu\\x2d3\\x2ddb1.scope"), "db1 uuid=" UUID);
	expect(of("/machine-qemu\\x2d4\\x2ddb1.scope/vcpu0"), "db_1 <é> uuid=" UUID);
	expect(of("/machine/qemu-41-db1-and.libvirt-qemu"), "db1-and-what-was-cut uuid=" UUID);
	expect(of("/machine-qemu\\x2d5.scope"), "数据库 uuid=" UUID);
	expect(of("/machine-qemu\\x2d6\\x2ddb1x.scope"), "db1x?");
}

/* The syntax is that of qemu(1) and of QEMU's util/qemu-option.c. */
Test(identity, a_vm_process_is_named_by_its_arguments)
{
	expect(of_process("qemu|-name|plain|"), "plain");
	expect(of_process("qemu|--name|a,,b=c,debug-threads=on|"), "a,b=c");
	expect(of_process("qemu|-name|guest=a,,,process=p|-uuid|" UUID "|"), "a, uuid=" UUID);
	expect(of_process("qemu|-name|process=p,,guest=no,guest=x=y|"), "x=y");
	expect(of_process("qemu|-name|first|-name|last|-name|debug-threads=on|"), "last");
	expect(of_process("qemu|-append||-name|\xff\033"), "\xff\033");
	expect(of_process("firecracker|--id|fn-12|"), "fn-12");
	expect(of_process("qemu|-name|guest=|-name|"), "vm 90");
	expect(of_process(""), "vm 90?");
	expect(identity_of_vm_process(scratch_path(""), 91), "vm 91");
}

Test(identity, proxmox_gives_the_name_unless_the_pid_is_another_vms)
{
	host_file("proc/90/cmdline", "/usr/bin/kvm|-id|204|-name|files,debug-threads=on|");
	host_file("run/qemu-server/204.pid", "90\n");
	host_file("run/qemu-server/205.pid", "90\n");
	expect(of("/qemu.slice/204.scope"), "files");
	expect(of("/qemu.slice/205.scope"), "205?");
}

/* The folder's name follows the kubelet's BuildPodLogsDirectory(). */
Test(identity, a_pod_is_named_by_its_log_folder)
{
	host_file("var/log/pods/" UUID "/0.log", "");
	host_file("var/log/pods/shop_other_0" UUID "/0.log", "");
	expect(of(POD), "pod 6f1d2c3b uuid=" UUID "?");
	host_file("var/log/pods/shop_cart-0_" UUID "/0.log", "");
	expect(of(POD "/crio-" HASH ".scope"), "shop/cart-0 uuid=" UUID " in shop");
	expect(of("/kubepods/pod" UUID), "shop/cart-0 uuid=" UUID " in shop");
}

Test(identity, docker_gives_the_name_from_its_data_root)
{
	host_file("var/lib/docker/containers/" HASH "/config.v2.json", "{\"Name\":\"/cut");
	expect(of(DOCKER), "0123456789ab?");
	host_file("var/lib/docker/containers/" HASH "/config.v2.json",
		  "{\"Config\":{\"Labels\":{\"Name\":\"/label\"}},\"Name\":\"/redis\"}");
	expect(of(DOCKER), "redis");
	expect(of(USER "/docker-" HASH ".scope"), "0123456789ab");
	host_file("etc/docker/daemon.json", "{ \"data-root\": \"/big\" }");
	host_file("big/containers/" HASH "/config.v2.json", "{\"Name\":\"/moved\"}");
	expect(of("/docker/" HASH), "moved");
}

Test(identity, podman_gives_the_name_from_either_list)
{
	host_file(PODMAN_LISTS "containers.json", "[{\"id\":\"1\",\"names\":[\"other\"]}]");
	expect(of("/libpod-" HASH ".scope"), "0123456789ab?");
	host_file(PODMAN_LISTS "volatile-containers.json",
		  "[{\"id\":\"" HASH "\",\"names\":[\"rm\"]}]");
	expect(of("/libpod-" HASH ".scope"), "rm");
	host_file(PODMAN_LISTS "containers.json", "[{\"id\":\"" HASH "\",\"names\":[\"kept\"]}]");
	expect(of("/libpod-" HASH ".scope"), "kept");
}

Test(identity, without_permission_the_paths_name_is_final)
{
	host_domain("db_1", 3);
	cr_assert_eq(chmod(scratch_path(""), 0), 0);
	setfsuid(65534); /* Root would read it all the same. */
	expect(of("/machine-qemu\\x2d3\\x2ddb1.scope"), "db1");
	expect(of("/qemu.slice/204.scope"), "204");
	expect(of(DOCKER), "0123456789ab");
	expect(of("/libpod-" HASH ".scope"), "0123456789ab");
	expect(of(POD), "pod 6f1d2c3b uuid=" UUID);
	setfsuid(0);
	cr_assert_eq(chmod(scratch_path(""), 0700), 0);
	cr_expect_str_empty(messages());
}

Test(identity, a_folder_longer_than_a_file_name_has_no_shape)
{
	char *const longest = xasprintf("/%0247d.service", 0);
	char *const longer = xasprintf("/%0248d.service", 0);
	char *const name = xasprintf("%0247d", 0);

	expect(of(longest), name);
	expect(of(longer), longer);
	free(longest);
	free(longer);
	free(name);
}

/* The first is the command of libvirt's qemuProcessQMPLaunch(). */
Test(identity, a_qemu_without_a_machine_is_no_vm)
{
	static const struct {
		const char *arguments;
		bool is_vm;
	} processes[] = {
		{ "qemu|-S|-no-user-config|-nodefaults|-nographic|-machine|none,accel=kvm:tcg|",
		  false },
		{ "qemu|-M|none|-name|a|", false },
		{ "qemu|--machine|accel=tcg,type=none|", false },
		{ "", false },
		{ "qemu|-machine|q35,vmport=none|-display|none|", true },
		{ "qemu|", true },
	};

	for (size_t i = 0; i < COUNT_OF(processes); i++) {
		host_file("proc/90/cmdline", processes[i].arguments);
		cr_expect_eq(process_is_vm(scratch_path(""), 90), processes[i].is_vm, "%s",
			     processes[i].arguments);
	}
}

Test(identity, a_nova_vm_has_its_servers_name)
{
	static const char *const names[][2] = {
		{ "web &amp; &lt;db&gt; &#xE9;é", "web & <db> éé uuid=" UUID },
		{ "", "instance-0000002a uuid=" UUID },
		{ "cut &am", "instance-0000002a uuid=" UUID },
	};

	for (size_t i = 0; i < COUNT_OF(names); i++) {
		char *xml = xasprintf("<domain type='kvm' id='3'><uuid>" UUID "</uuid><metadata>"
				      "<nova:instance><nova:name>%s</nova:name>",
				      names[i][0]);

		host_file("run/libvirt/qemu/instance-0000002a.xml", xml);
		expect(of("/machine-qemu\\x2d3\\x2dinstance\\x2d0000002a.scope"), names[i][1]);
		free(xml);
	}
}
