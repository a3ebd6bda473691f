picked: live
