"""usage: ssh_server.py HOST_KEY AUTHORIZED_KEYS USER

An ssh server on a free loopback port, which it prints. It lets one user in, and feeds each
session to sh. It stands in for sshd, whose package enables a service.
"""
import asyncio
import sys

import asyncssh

host_key, authorized_keys, user = sys.argv[1:]


class Server(asyncssh.SSHServer):
    def connection_made(self, connection):
        self.connection = connection

    def begin_auth(self, username):
        if username == user:
            self.connection.set_authorized_keys(authorized_keys)
        return True

    def public_key_auth_supported(self):
        return True


async def session(client):
    pipe = asyncio.subprocess.PIPE
    shell = await asyncio.create_subprocess_exec("sh", stdin=pipe, stdout=pipe, stderr=pipe)
    output, errors = await shell.communicate(await client.stdin.read())
    client.stdout.write(output)
    client.stderr.write(errors)
    client.exit(shell.returncode)


async def main():
    server = await asyncssh.listen("127.0.0.1", 0, server_factory=Server, server_host_keys=[host_key],
                                   process_factory=session, encoding=None)
    print("listening", server.sockets[0].getsockname()[1], flush=True)
    await server.wait_closed()


asyncio.run(main())
