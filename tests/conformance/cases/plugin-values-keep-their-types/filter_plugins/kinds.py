import datetime
import ipaddress


class FilterModule:
    def filters(self):
        return {
            "as_hex": lambda value: (value if isinstance(value, bytes) else value.encode("utf-8", "surrogateescape")).hex(),
            "is_bytes": lambda value: isinstance(value, bytes),
            "from_hex": bytes.fromhex,
            "escaped": lambda digits: bytes.fromhex(digits).decode("utf-8", "surrogateescape"),
            "moment": datetime.datetime.fromisoformat,
            "day": datetime.date.fromisoformat,
            "doubled": lambda duration: duration * 2,
            "network": ipaddress.ip_network,
        }
