from ansible.plugins.inventory import BaseInventoryPlugin


class InventoryModule(BaseInventoryPlugin):
    NAME = "maker"

    def parse(self, inventory, loader, path, cache=True):
        inventory.add_host("made", inventory.add_group("things"))
        inventory.set_variable("made", "size", loader.load_from_file(path)["size"])
